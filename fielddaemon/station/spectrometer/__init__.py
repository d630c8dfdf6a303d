"""The station's link to the FieldSpec: one thread that owns the driver."""
