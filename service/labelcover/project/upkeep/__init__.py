"""Looking after all that is stored: health, checks, upgrades and the trash."""
