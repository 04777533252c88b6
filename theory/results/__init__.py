"""Find a statement about a quantity: its closed form, its series, its limit, its rate or its law."""
