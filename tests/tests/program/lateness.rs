use tracescape_tests::Folder;

#[test]
fn the_delay_in_a_generated_halo_exchange_is_named_first() {
    let folder = Folder::empty();
    folder.succeed("generate --halo 16 --messages 640 -o halo.tscape");
    for flags in ["", " --merge-phases"] {
        let report = folder.ask(&format!("analyze lateness halo.tscape{flags}"));
        let worst = &report["worst"][0];
        assert_eq!((report["steps"].as_u64(), worst["step"].as_u64()), (Some(40), Some(12)));
        assert!((3_800_000..4_200_000).contains(&worst["differential_ns"].as_i64().unwrap()));
        let table = folder.succeed("analyze lateness halo.tscape");
        let first = table.lines().find(|line| line.contains("rank")).unwrap();
        assert!(first.contains(&format!("rank {} ", worst["rank"])) && first.ends_with("before MPI_Isend"));
    }
    folder.succeed("generate --events 100 -o plain.tscape");
    assert!(folder.succeed("analyze lateness plain.tscape").starts_with("No messages"));
    for wrong in ["analyze profile halo.tscape --merge-phases", "generate --messages 9 -o a.json"] {
        assert_eq!(folder.run(wrong).status.code(), Some(2));
    }
}
