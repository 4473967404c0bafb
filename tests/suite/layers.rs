//! Holds the import rule of `ARCHITECTURE.md`: a module names only modules in rows below its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// The rows, read from the table itself so that the two cannot part.
fn rows() -> BTreeMap<String, u32> {
    let page = fs::read_to_string("ARCHITECTURE.md").unwrap();
    let row = Regex::new(r"(?m)^\| (\d) \| `(\w+)/` \|").unwrap();
    row.captures_iter(&page).map(|found| (found[2].to_owned(), found[1].parse().unwrap())).collect()
}

#[test]
fn imports_only_run_downward() {
    let (rows, import) = (rows(), Regex::new(r"crate::(\{|\w+)").unwrap());
    let mut wrong = Vec::new();
    for folder in fs::read_dir("src").unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()) {
        let module = folder.file_name().unwrap().to_str().unwrap();
        let own_row = rows.get(module).unwrap_or_else(|| panic!("ARCHITECTURE.md has no row for {module}/"));
        for file in files_in(&folder).iter().filter(|file| file.extension().is_some_and(|extension| extension == "rs"))
        {
            let source = fs::read_to_string(file).unwrap();
            let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
            for named in code.flat_map(|line| import.captures_iter(line)).map(|found| found[1].to_owned()) {
                if named != module && rows.get(&named).is_none_or(|row| row >= own_row) {
                    wrong.push(format!("{} names crate::{named}", file.display()));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
