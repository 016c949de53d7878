//! Traces on another machine, through a real `ssh` and `sshd`, and on the web.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tracescape_tests::cluster::{Cluster, Link};
use tracescape_tests::window::{Window, shows};
use tracescape_tests::{Folder, golden, stderr, succeed};

fn headless(folder: &Folder) -> PathBuf {
    folder.beside("tracescape-cli").get_program().into()
}

fn with_cluster(folder: Folder) -> (Folder, Cluster) {
    let cluster = Cluster::start(Some(&headless(&folder)), Link::FAST);
    (folder, cluster)
}

fn run(folder: &Folder, cluster: &Cluster, words: &[&str]) -> Output {
    folder.beside("tracescape").args(words).env("TRACESCAPE_SSH", cluster.ssh()).output().unwrap()
}

/// It lies in both places, under the same name.
fn share(folder: &Folder, cluster: &Cluster, making: &str) {
    folder.succeed(making);
    let name = making.rsplit(' ').next().unwrap();
    std::fs::copy(folder.join(name), cluster.home().join(name)).unwrap();
}

#[test]
fn every_analysis_and_a_query_answer_as_they_do_here() {
    let (folder, cluster) = with_cluster(Folder::empty());
    share(&folder, &cluster, "generate --like training --events 30000 --tracks 12 -o training.json");
    share(&folder, &cluster, "generate --like mpi --events 30000 --tracks 16 -o mpi.tscape");
    share(&folder, &cluster, "convert --demo=cnn -o cnn.tscape");
    let sql = "SELECT s.name, count(*), sum(self_dur), max(args) FROM slice s JOIN flow ON id = slice_in GROUP BY 1 ORDER BY 1";
    let filter = r#"-sql="SELECT id FROM slice WHERE depth = 0" dur>2us"#;
    let analyses = [
        ("training.json", "profile callgraph findings critical-path utilisation gpu steps views"),
        ("mpi.tscape", "findings causes efficiency clocks messages lateness views"),
        ("cnn.tscape", "findings critical-path fusion transfers ranks"),
    ];
    for (file, kinds) in analyses {
        let others = [
            vec!["info"],
            vec!["sql", sql],
            vec!["analyze", "profile", "--filter", filter, "--role=wait:name:e"],
        ];
        for words in kinds.split(' ').map(|kind| vec!["analyze", kind]).chain(others) {
            let answer = |file: &str| run(&folder, &cluster, &[&words[..], &[file, "--json"]].concat());
            let (near, far) = (answer(file), answer(&format!("cluster:{file}")));
            assert!(far.status.success() && near == far, "{words:?} {file}: {}", stderr(&far));
        }
    }
    let diff = |a: &str| run(&folder, &cluster, &["diff", a, "cnn.tscape", "--json"]).stdout;
    assert_eq!(diff("cluster:~/mpi.tscape"), diff("mpi.tscape"));
    for (from, to) in [("cluster:training.json", "far.json"), ("training.json", "near.json")] {
        assert!(run(&folder, &cluster, &["convert", from, "-o", to]).status.success());
    }
    // A paged trace is written a stretch of time after another.
    assert!(folder.read("far.json").len() == folder.read("near.json").len());
    assert_eq!(folder.ask("analyze gpu far.json"), folder.ask("analyze gpu near.json"));
}

#[test]
fn a_remote_picture_equals_the_local_one_also_if_the_link_is_cut_midway() {
    let (folder, cluster) = with_cluster(Folder::empty());
    share(&folder, &cluster, "generate --events 2100000 --tracks 8 -o a.tscape");
    share(&folder, &cluster, "generate --like mpi --events 40000 --tracks 64 -o mpi.tscape");
    share(&folder, &cluster, "generate --like training --events 2100000 --tracks 12 -o dense.tscape");
    let views = [
        "dense.tscape",
        "dense.tscape --group run --find aten --hide",
        "dense.tscape --filter dur>20us",
        "a.tscape --flows",
        "a.tscape --view 3d --colour-by duration --filter dur>20us",
        "mpi.tscape --height wait",
    ];
    for view in views {
        let render = |prefix: &str| {
            let (words, before) = (
                format!("render {prefix}{view} --size 900x500 -o a.png"),
                (cluster.bytes(), cluster.links()),
            );
            let output = run(&folder, &cluster, &Vec::from_iter(words.split(' ')));
            assert!(output.status.success(), "{words}: {}", stderr(&output));
            (folder.read("a.png"), cluster.bytes() - before.0, cluster.links() - before.1)
        };
        let ((near, ..), (far, bytes, _)) = (render(""), render("cluster:"));
        let most =
            if view.starts_with("dense") { 1_000_000 } else { folder.read("a.tscape").len() as u64 / 2 };
        assert!(near == far && bytes < most, "{view}: {bytes} bytes");
        cluster.cut_after(bytes * 3 / 4);
        let (again, _, links) = render("cluster:");
        assert!(near == again && links == 2, "{view}: {links} links");
    }
}

#[test]
fn the_window_keeps_its_picture_without_a_link_and_catches_up_with_one() {
    let (folder, cluster) = with_cluster(Folder::for_window());
    share(&folder, &cluster, "generate --events 2100000 --tracks 8 -o a.tscape");
    let scene = |window: &Window| {
        let picture = window.screenshot();
        Vec::from_iter(
            picture.pixels.chunks(picture.width).skip(150).take(300).flat_map(|row| row[..900].to_vec()),
        )
    };
    let arguments = |file| [file, "--from", "10ms", "--to", "10.2ms"];
    let mut near = Window::open(&folder, &arguments("a.tscape"), &[]);
    near.input("key Home");
    let whole = scene(&near);
    drop(near);

    let mut far =
        Window::open(&folder, &arguments("cluster:a.tscape"), &[("TRACESCAPE_SSH", &cluster.ssh())]);
    assert!(far.title().starts_with("cluster:a.tscape"));
    let before = scene(&far);
    cluster.set_down(true);
    far.see("once the link is back");
    assert!(scene(&far) == before);
    far.xdotool("key Home");
    far.wait_for("frames without a link", |status| {
        status["trace"]["to"].as_i64() >= Some(20_000_000) && status["settled"] == false
    });
    cluster.set_down(false);
    assert!(!shows(&far.settle(), "once the link is back") && scene(&far) == whole);

    cluster.set_down(true);
    share(&folder, &cluster, "generate --events 1000 -o a.tscape");
    cluster.set_down(false);
    far.wait_for("the changed trace", |status| status["trace"]["slices"] == 1000);
}

#[test]
fn paths_are_data_and_a_local_one_wins() {
    let (folder, cluster) = with_cluster(Folder::empty());
    let name = "-it's $(touch made) `touch made`; \"a\" \n*.json";
    std::fs::copy(golden("sampler.json"), cluster.home().join(name)).unwrap();
    assert!(run(&folder, &cluster, &["info", &format!("cluster:{name}")]).status.success());
    assert!(!cluster.home().join("made").exists() && !folder.join("made").exists());
    let missing = stderr(&run(&folder, &cluster, &["info", "cluster:none.json"]));
    assert!(missing.contains("cluster: none.json: cannot be read"), "{missing}");

    std::fs::copy(golden("sampler.json"), folder.join("cluster:here.json")).unwrap();
    let links = cluster.links();
    assert!(
        run(&folder, &cluster, &["info", "cluster:here.json"]).status.success() && cluster.links() == links
    );
    assert!(
        stderr(&run(&folder, &cluster, &["info", "cluster:a", "cluster:here.json"])).contains("one machine")
    );
}

#[test]
fn a_missing_or_other_program_is_mended_by_the_command_in_the_message() {
    let (folder, cluster) = (Folder::empty(), Cluster::start(None, Link::FAST));
    std::fs::copy(golden("sampler.json"), cluster.home().join("a.json")).unwrap();
    let info = || run(&folder, &cluster, &["info", "cluster:a.json"]);
    let far_shell =
        |script: &str| succeed(Command::new("sh").args(["-c", script]).current_dir(cluster.home()));
    let others = [
        ("exit 127", "not installed"),
        ("echo; echo tracescape serves 9.9.9", "is 9.9.9, and this"),
        ("exit 2", "too old"),
    ];
    for (script, complaint) in others {
        far_shell(&format!(
            "cd .local/bin; rm -f tracescape-cli; printf '#!/bin/sh\\n{script}' >tracescape-cli; chmod +x tracescape-cli"
        ));
        let said = stderr(&info());
        assert!(said.contains(complaint), "{said}");
        let mend = said.split_once("run: ssh ").unwrap().1.split_once(" . Or").unwrap().0;
        far_shell(&format!("{} {mend}", cluster.ssh()));
        assert!(info().status.success());
    }
}

/// Serves the golden files, one of them cut short, and a redirection.
fn web_server() -> String {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request = Vec::from_iter(
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()),
            );
            let path = Path::new(request[0].split([' ', '?']).nth(1).unwrap());
            let (status, body) = match std::fs::read(golden(path.file_name().unwrap().to_str().unwrap())) {
                _ if path.ends_with("moved") => ("302 Found\r\nLocation: /version-1.parquet", Vec::new()),
                Ok(body) => ("200 OK", body),
                Err(_) => ("404 Not Found", Vec::new()),
            };
            let head =
                format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
            let sent = if path.starts_with("/cut") { body.len() / 2 } else { body.len() };
            let _ = stream.write_all(&[head.as_bytes(), &body[..sent]].concat());
        }
    });
    address
}

#[test]
fn a_web_address_is_downloaded_whole_or_refused_and_leaves_no_file() {
    let (folder, web) = (Folder::empty(), web_server());
    std::fs::create_dir(folder.join("tmp")).unwrap();
    let info = |file: &str| {
        let mut command = folder.program("info --json");
        command
            .arg(file)
            .env("NO_PROXY", "127.0.0.1")
            .env("no_proxy", "127.0.0.1")
            .env("TMPDIR", folder.join("tmp"));
        command.output().unwrap()
    };
    for (path, file) in [("sampler.json?token=secret", "sampler.json"), ("moved", "version-1.parquet")] {
        let far = info(&format!("{web}/{path}"));
        assert!(
            far.status.success() && far.stdout == info(golden(file).to_str().unwrap()).stdout,
            "{}",
            stderr(&far)
        );
    }
    for (path, complaint) in
        [("none.json", "404"), ("cut/sampler.json", "cannot be downloaded"), ("views-1.ron", "views-1.ron")]
    {
        let output = info(&format!("{web}/{path}?token=secret"));
        let said = stderr(&output);
        assert!(
            output.status.code() == Some(1)
                && said.contains(complaint)
                && said.contains(&web)
                && !said.contains("secret"),
            "{said}"
        );
    }
    assert_eq!(folder.join("tmp").read_dir().unwrap().count(), 0);
}
