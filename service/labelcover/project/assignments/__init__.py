"""Which items are set aside for whom: prepared picks, leases, reservations and audits."""
