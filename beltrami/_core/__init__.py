"""What every layer shares and what is not geometry: errors, input checks, files, jobs and sparse factors."""
