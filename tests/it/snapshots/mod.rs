//! What each screen and each rule shows, held in `tests/snapshots`. These tests tell that something
//! has changed, and the others whether it is right. `UPDATE_SNAPSHOTS=1 cargo test snapshots`
//! writes the files again.

mod rules;
mod screens;

use std::fs;
use std::path::PathBuf;

fn is_updating() -> bool {
    std::env::var_os("UPDATE_SNAPSHOTS").is_some()
}

fn path_of(name: &str) -> PathBuf {
    PathBuf::from(format!(
        "{}/tests/snapshots/{name}.txt",
        env!("CARGO_MANIFEST_DIR")
    ))
}

fn stored(name: &str) -> String {
    fs::read_to_string(path_of(name)).unwrap_or_default()
}

fn store(name: &str, text: &str) {
    let path = path_of(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[track_caller]
fn assert_snapshot(name: &str, text: &str) {
    if is_updating() {
        store(name, text);
        return;
    }
    let wanted = stored(name);
    let first_difference = wanted
        .lines()
        .zip(text.lines())
        .find(|(old, new)| old != new);
    assert!(
        text == wanted,
        "the snapshot {name} has changed, first at {first_difference:#?}; it is now\n{text}"
    );
}
