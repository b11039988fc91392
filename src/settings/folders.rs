//! Where wavebench keeps its own files.

use std::path::PathBuf;

use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;

pub fn config_dir() -> Option<PathBuf> {
    own_folder("WAVEBENCH_CONFIG_DIR", Xdg::config_dir)
}

pub fn cache_dir() -> Option<PathBuf> {
    own_folder("WAVEBENCH_CACHE_DIR", Xdg::cache_dir)
}

/// The folder for what must outlive the cache.
pub fn state_dir() -> Option<PathBuf> {
    own_folder("WAVEBENCH_STATE_DIR", |xdg| {
        xdg.state_dir().unwrap_or_else(|| xdg.data_dir())
    })
}

/// Where `params import` stores the table of this name.
pub fn table_path(name: &str) -> Option<PathBuf> {
    Some(config_dir()?.join("tables").join(format!("{name}.json")))
}

/// The folder that `variable` names, or else `wavebench` in the standard place.
fn own_folder(variable: &str, standard: fn(&Xdg) -> PathBuf) -> Option<PathBuf> {
    if let Some(named) = std::env::var_os(variable)
        && !named.is_empty()
        && let Ok(folder) = std::path::absolute(named)
    {
        return Some(folder);
    }
    let xdg = Xdg::new().ok()?;
    Some(standard(&xdg).join("wavebench"))
}
