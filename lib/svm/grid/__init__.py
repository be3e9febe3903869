"""The cross-validated search for C and gamma."""
