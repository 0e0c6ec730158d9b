"""Studies, rates, and the rules that turn measurements into verdicts."""
