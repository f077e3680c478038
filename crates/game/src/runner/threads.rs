use spillcheck_scenario::Error;

/// `jobs` threads, or one for each core.
pub(crate) fn threads(jobs: Option<usize>) -> Result<rayon::ThreadPool, Error> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.unwrap_or(0)).build();
    pool.map_err(|error| Error::Unfinished(format!("could not start threads: {error}")))
}
