//! Pictures of the scene against those in `tests/snapshots`. `scripts/bless` takes them anew.

use std::path::Path;

use tracescape_tests::{Folder, Image};

/// Adapters round differently, and smooth the edges in 3D differently.
const CHANNEL_TOLERANCE: u8 = 12;
const MAX_DIFFERING: f64 = 0.002;

const SCENES: [(&str, &str); 8] = [
    ("2d", "cluster.tscape"),
    ("2d-found", "--demo --from 390ms --to 420ms --flows --find conv"),
    ("3d", "cluster.tscape --view 3d"),
    ("terrain", "--demo=training --view 3d"),
    ("grid", "crowd.tscape --layout grid --height wait --at 9ms"),
    ("finding", "--demo --finding 1"),
    ("logical", "halo.tscape --logical"),
    ("logical-3d", "halo.tscape --logical --view 3d"),
];

#[test]
fn the_scene_looks_as_it_did_in_both_themes() {
    let folder = Folder::empty();
    let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("snapshots");
    folder.succeed("generate --events 20000 --tracks 6 -o cluster.tscape");
    folder.succeed("generate --halo 16 --messages 600 -o halo.tscape");
    folder.succeed("generate --halo 256 --messages 30000 -o crowd.tscape");
    let mut changed = Vec::new();
    for ((scene, arguments), theme) in
        SCENES.into_iter().flat_map(|scene| [(scene, "dark"), (scene, "light")])
    {
        folder.succeed(&format!("render {arguments} --theme {theme} --size 720x420 -o now.png"));
        let (now, old) = (folder.join("now.png"), kept.join(format!("{scene}-{theme}.png")));
        let share = if old.exists() {
            Image::open(&now).difference_beyond(&Image::open(&old), CHANNEL_TOLERANCE)
        } else {
            1.0
        };
        if share > MAX_DIFFERING && std::env::var_os("BLESS").is_some() {
            std::fs::copy(now, old).unwrap();
        } else if share > MAX_DIFFERING {
            std::fs::copy(now, old.with_extension("new.png")).unwrap();
            changed.push(format!("{scene}-{theme}.new.png: {:.2}% of the pixels", 100.0 * share));
        }
    }
    assert!(
        changed.is_empty(),
        "changed, in tests/snapshots: {changed:#?}. If that is meant, run scripts/bless"
    );
}
