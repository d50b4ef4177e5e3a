"""One module for each kind of job. Its `run(job, model)` leaves a result in the job's folder."""
