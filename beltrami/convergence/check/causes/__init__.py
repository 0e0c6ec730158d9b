"""Why a check failed. Each cause is one function, which gives its words if allowing for it explains the error."""
