//! Bodies that attract each other, by leapfrog steps over all pairs. Energy must be kept.

use tracescape_examples::{Size, add, multiply, record};
use tracescape_runtime::{
    InPlace, Map, MapPairsReduce, MapReduce, Reduce, Vector, function, iteration, plot, region,
};

const SOFTENING: f32 = 0.01;
const TIME_STEP: f32 = 0.01;

#[function]
fn closeness(a: u32, b: u32, x: &[f32], y: &[f32]) -> f32 {
    ((x[a] - x[b]).powi(2) + (y[a] - y[b]).powi(2) + SOFTENING).sqrt().recip()
}

#[function]
fn pull(on: u32, from: u32, axis: &[f32], x: &[f32], y: &[f32]) -> f32 {
    (axis[from] - axis[on]) * closeness(on, from, x, y).powi(3) / x.len() as f32
}

#[function]
fn advance(value: f32, rate: f32, time: f32) -> f32 {
    value + rate * time
}

struct Bodies {
    ids: Vector<u32>,
    position: [Vector<f32>; 2],
    velocity: [Vector<f32>; 2],
}

impl Bodies {
    fn drift(&mut self, time: f32) -> anyhow::Result<()> {
        for (position, velocity) in self.position.iter_mut().zip(&self.velocity) {
            Map::new(advance).label("drift").run(position, (InPlace, velocity, time))?;
        }
        Ok(())
    }

    fn kick(&mut self, time: f32) -> anyhow::Result<()> {
        let ([x, y], mut force) = (&self.position, Vector::zeros(self.ids.shape()).named("force"));
        for (axis, velocity) in self.position.iter().zip(&mut self.velocity) {
            MapPairsReduce::new(pull, add, 0.0).rows(&mut force, &self.ids, &self.ids, (axis, x, y))?;
            Map::new(advance).label("kick").run(velocity, (InPlace, &force, time))?;
        }
        Ok(())
    }

    fn energy(&self) -> anyhow::Result<f32> {
        let _energy = region("energy");
        let ([x, y], mut potentials) = (&self.position, Vector::zeros(self.ids.shape()).named("potentials"));
        let mass = 1.0 / self.ids.len() as f32;
        MapPairsReduce::new(closeness, add, 0.0).rows(&mut potentials, &self.ids, &self.ids, (x, y))?;
        let mut energy =
            -0.5 * mass * mass * Reduce::new(add, 0.0).label("potential").run(&potentials)?.get();
        for velocity in &self.velocity {
            energy += 0.5
                * mass
                * MapReduce::new(multiply, add, 0.0).label("kinetic").run((velocity, velocity))?.get();
        }
        plot("energy", energy.into());
        Ok(energy)
    }
}

fn main() -> anyhow::Result<()> {
    let count = Size::given().of([64, 512, 1536]);
    let _recording = record("nbody")?;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut scattered = |name: &'static str| Vector::from_fn([count], |_| 2.0 * rng.f32() - 1.0).named(name);
    let mut bodies = Bodies {
        ids: Vector::from_fn([count], |index| index as u32).named("ids"),
        position: ["x", "y"].map(&mut scattered),
        velocity: ["vx", "vy"].map(|name| Vector::zeros([count]).named(name)),
    };

    let before = bodies.energy()?;
    for step in 0..80 {
        let _step = iteration("step", step);
        bodies.drift(TIME_STEP / 2.0)?;
        bodies.kick(TIME_STEP)?;
        bodies.drift(TIME_STEP / 2.0)?;
    }
    let after = bodies.energy()?;

    println!("energy: {before:.5}, then {after:.5}");
    anyhow::ensure!((after / before - 1.0).abs() < 1e-3, "it should not change");
    anyhow::ensure!(
        bodies.velocity[0].as_slice().iter().any(|speed| speed.abs() > 0.3),
        "the bodies should have moved"
    );
    Ok(())
}
