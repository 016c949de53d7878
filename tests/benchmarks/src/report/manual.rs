//! Rewrites the marked sections of `performance.md`, and the plots beside it.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Section;

const END: &str = "<!-- end -->";
const MARKER_START: &str = "<!-- scale:";

pub struct Manual {
    page: PathBuf,
}

impl Manual {
    pub fn new(folder: &Path) -> Self {
        Self { page: folder.join("performance.md") }
    }

    /// Fails now, not after minutes of measuring.
    pub fn check_section(&self, name: &str) -> Result<()> {
        self.page_with(name, "").map(drop)
    }

    pub fn publish(&self, name: &str, section: &Section) -> Result<()> {
        let page = self.page_with(name, &section.markdown())?;
        for (path, svg) in &section.images {
            write_whole(&self.page.with_file_name(path), svg)?;
        }
        write_whole(&self.page, &page)
    }

    fn page_with(&self, name: &str, body: &str) -> Result<String> {
        let rewrite = || replace_section(&fs::read_to_string(&self.page)?, name, body);
        rewrite().with_context(|| self.page.display().to_string())
    }
}

fn replace_section(page: &str, name: &str, body: &str) -> Result<String> {
    let marker = format!("{MARKER_START} {name} -->");
    let (before, rest) = page.split_once(&marker).with_context(|| format!("it has no {marker}"))?;
    let (_, after) = rest
        .split_once(END)
        .filter(|(old, _)| !old.contains(MARKER_START))
        .with_context(|| format!("{marker} has no {END}"))?;
    Ok(format!("{before}{marker}\n\n{body}\n\n{END}{after}"))
}

fn write_whole(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().expect("it names a file");
    let write = || -> Result<()> {
        fs::create_dir_all(folder)?;
        // A plain temporary file could be read only by its owner.
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        file.write_all(text.as_bytes())?;
        Ok(file.persist(path).map(drop)?)
    };
    write().with_context(|| format!("writing {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: &str = "top\n<!-- scale: a -->\nold\n<!-- end -->\nmiddle\n<!-- scale: b -->\n<!-- end -->\n";

    #[test]
    fn only_the_named_section_is_rewritten() {
        let once = replace_section(PAGE, "a", "new").unwrap();
        assert_eq!(once, PAGE.replace("old", "\nnew\n"));
        assert_eq!(replace_section(&once, "a", "new").unwrap(), once);
        assert!(
            replace_section(PAGE, "b", "new")
                .unwrap()
                .ends_with("old\n<!-- end -->\nmiddle\n<!-- scale: b -->\n\nnew\n\n<!-- end -->\n")
        );
    }

    #[test]
    fn a_section_without_its_end_does_not_swallow_the_next() {
        assert!(replace_section(&PAGE.replacen(END, "", 1), "a", "new").is_err());
    }

    #[test]
    fn images_are_written_only_with_their_section() {
        let folder = tempfile::tempdir().unwrap();
        let (manual, image) = (Manual::new(folder.path()), folder.path().join("images/a.svg"));
        fs::write(&manual.page, PAGE).unwrap();
        let section =
            Section { blocks: vec!["new".into()], images: vec![("images/a.svg".into(), "<svg/>".into())] };

        assert!(manual.publish("missing", &section).is_err());
        assert_eq!(fs::read_to_string(&manual.page).unwrap(), PAGE);
        assert!(!image.exists());

        manual.publish("a", &section).unwrap();
        assert!(fs::read_to_string(&manual.page).unwrap().contains("new"));
        assert_eq!(fs::read_to_string(image).unwrap(), "<svg/>");
    }
}
