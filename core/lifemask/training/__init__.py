"""Makes training data, trains the networks and exports them. Needs the extra `train`; only the command imports it."""
