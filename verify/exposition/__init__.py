"""A claim explained as blocks: its statement, notation, witness and proof. A report and a notebook both show these."""
