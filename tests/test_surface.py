import subprocess
import sys

import beltrami as bt


def test_every_public_name_loads_by_itself():
    """In a new process, where no other import can have supplied it."""
    script = "import beltrami; print(len([getattr(beltrami, name) for name in ['judge', *beltrami.__all__]]))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert int(done.stdout) == 1 + len(bt.__all__)
