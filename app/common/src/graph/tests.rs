use tracescape_analysis::dataflow::{Dataflow, Outline};
use tracescape_core::{Progress, Trace};

use super::*;

fn outline_of(text: &[u8]) -> std::sync::Arc<Outline> {
    let trace: Trace = tracescape_formats::read(text, "test", &Progress::default()).unwrap();
    let progress = &Progress::default();
    Outline::of(&trace, &Dataflow::of(&trace, progress).unwrap(), progress).unwrap().into()
}

#[test]
fn the_cnn_opens_as_its_layers_in_order_with_the_weights_carried_back() {
    let outline = outline_of(tracescape_assets::DEMO_TRACE);
    let diagram = Diagram::new(&outline, &Shown::at_first(&outline));
    let node = |name: &str| diagram.nodes.iter().find(|node| outline.parts[node.part].name == name).unwrap();
    let layers = [
        "convolution",
        "pooling",
        "dense",
        "softmax",
        "dense backward",
        "pooling backward",
        "convolution backward",
        "update",
    ]
    .map(node);
    assert!(
        layers.array_windows().all(|[upper, lower]| !upper.is_open && upper.rect.bottom() < lower.rect.top())
    );
    assert!(
        node("batch").is_open
            && layers
                .iter()
                .all(|layer| outline.parts[layer.part].count == outline.parts[node("batch").part].count)
    );
    let carried: Vec<_> = diagram
        .wires
        .iter()
        .filter(|wire| wire.is_carried && wire.from == node("update").part)
        .map(|wire| wire.to)
        .collect();
    assert!(carried.contains(&node("convolution").part) && carried.contains(&node("dense").part));
}

#[test]
fn whatever_is_open_no_box_overlaps_no_wire_crosses_one_and_siblings_keep_their_order() {
    let (outline, mut rng) = (outline_of(tracescape_assets::DEMO_TRACE), fastrand::Rng::with_seed(1));
    for _ in 0..30 {
        let mut shown = Shown {
            versions: rng.bool(),
            open: regions(&outline).filter(|_| rng.u8(..4) > 0).collect(),
            transfers: rng.bool(),
            allocations: rng.bool(),
            anti_dependences: rng.bool(),
            without_scalars: rng.bool(),
        };
        let diagram = Diagram::new(&outline, &shown);
        for (a, b) in diagram
            .nodes
            .iter()
            .enumerate()
            .flat_map(|(nth, a)| diagram.nodes[nth + 1..].iter().map(move |b| (a, b)))
        {
            let holds = outline.ancestors(b.part).any(|part| part == a.part);
            assert!(if holds { a.rect.contains_rect(b.rect) } else { !a.rect.intersects(b.rect) });
        }
        let middles = diagram.wires.iter().flat_map(Wire::curves).map(|curve| curve[0].lerp(curve[3], 0.5));
        assert!({ middles }.all(|point| {
            diagram.nodes.iter().all(|node| node.is_open || !node.rect.shrink(1.0).contains(point))
        }));

        shown.open.extend(regions(&outline));
        let opened = Diagram::new(&outline, &shown);
        let side = |diagram: &Diagram, a: usize, b: usize| {
            let [a, b] = [a, b].map(|part| diagram.node_of(&outline, part).unwrap().rect);
            (a.top().total_cmp(&b.top()), (a.top() == b.top()).then(|| a.left() < b.left()))
        };
        for (a, b) in diagram.nodes.iter().flat_map(|a| diagram.nodes.iter().map(move |b| (a.part, b.part))) {
            assert!(
                outline.parts[a].parent != outline.parts[b].parent
                    || side(&diagram, a, b) == side(&opened, a, b)
            );
        }
    }
}

#[test]
fn labels_stay_text_in_svg_and_dot() {
    let outline = outline_of(
        br#"{"ph":"X","cat":"skeleton","name":"</text><b>&\"\\N","ts":0,"dur":1,"args":{"writes":[1]}}"#,
    );
    let (diagram, folder) = (Diagram::new(&outline, &Shown::default()), tempfile::tempdir().unwrap());
    let [svg, dot] = ["a.svg", "a.dot"].map(|name| {
        save(&folder.path().join(name), &outline, &diagram, Colouring::Time, Look::default()).unwrap();
        std::fs::read_to_string(folder.path().join(name)).unwrap()
    });
    assert!(svg.contains(r">&lt;/text&gt;&lt;b&gt;&amp;&quot;\N<tspan"), "{svg}");
    assert!(dot.contains(r#"[label="</text><b>&amp;\"\\N\n1 µs""#), "{dot}");
}
