"""The people and models that label: who they are, their invitations, and how well they agree."""
