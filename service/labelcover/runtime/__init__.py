"""What any service needs: settings, errors, logs, storage, jobs and processes."""
