use tracescape_runtime::{
    Along, Axis, Backend, Container, Error, InPlace, Index, Map, MapPool, MapReduce, Matrix, Reduce, Tensor3,
    Tensor4, Vector, iteration, region,
};

use super::functions::*;
use super::{BATCH, CLASSES, CONVOLVED, Digits, FEATURES, FILTERS, KERNEL, POOLED};
use crate::{add, larger};

const LEARNING_RATE: f32 = 0.1;

pub struct Batch {
    pub pixels: Tensor3<f32>,
    pub labels: Vector<u32>,
}

/// Numbers to learn, with the loss's slope by each.
pub struct Parameters<const RANK: usize> {
    pub values: Container<f32, RANK>,
    pub slopes: Container<f32, RANK>,
}

impl<const RANK: usize> Parameters<RANK> {
    fn random(name: &'static str, shape: [usize; RANK], size: f32, rng: &mut fastrand::Rng) -> Self {
        Self {
            values: Container::from_fn(shape, |_| size * (2.0 * rng.f32() - 1.0)).named(name),
            slopes: Container::zeros(shape).named("slopes"),
        }
    }

    fn descend(&mut self, backend: Backend) -> Result<(), Error> {
        Map::new(descend).backend(backend).run(&mut self.values, (InPlace, &self.slopes, LEARNING_RATE))
    }
}

pub struct Network {
    pub filters: Parameters<1>,
    pub filter_biases: Parameters<1>,
    pub weights: Parameters<2>,
    pub biases: Parameters<1>,
    maps: Tensor4<f32>,
    features: Tensor4<f32>,
    chances: Matrix<f32>,
    /// Where the convolution and pooling run, and where the rest does.
    front: Backend,
    back: Backend,
}

impl Network {
    pub fn new(front: Backend, back: Backend) -> Self {
        let rng = &mut fastrand::Rng::with_seed(7);
        Self {
            filters: Parameters::random("filters", [FILTERS * KERNEL * KERNEL], 0.3, rng),
            filter_biases: Parameters::random("filter biases", [FILTERS], 0.01, rng),
            weights: Parameters::random("weights", [CLASSES, FEATURES], 0.03, rng),
            biases: Parameters::random("biases", [CLASSES], 0.01, rng),
            maps: Tensor4::zeros([BATCH, FILTERS, CONVOLVED, CONVOLVED]).named("maps"),
            features: Tensor4::zeros([BATCH, FILTERS, POOLED, POOLED]).named("features"),
            chances: Matrix::zeros([BATCH, CLASSES]).named("chances"),
            front,
            back,
        }
    }

    /// One pass over the digits. Returns the last batch's loss.
    pub fn train(&mut self, digits: &Digits) -> Result<f32, Error> {
        let mut loss = f32::NAN;
        for (index, batch) in digits.batches().enumerate() {
            let _batch = iteration("batch", index);
            loss = self.loss(&batch)?;
            self.backward(&batch)?;
            let _update = region("update");
            self.filters.descend(self.front)?;
            self.filter_biases.descend(self.front)?;
            self.weights.descend(self.back)?;
            self.biases.descend(self.back)?;
        }
        Ok(loss)
    }

    pub fn accuracy(&mut self, digits: &Digits) -> Result<f64, Error> {
        let (mut right, mut seen) = (0.0, 0.0);
        for (index, batch) in digits.batches().enumerate() {
            let _batch = iteration("test batch", index);
            self.forward(&batch)?;
            let _layer = region("score");
            let count = MapReduce::new(is_right, add, 0.0).label("right of 32").backend(self.back);
            right += f64::from(count.run((Index, &batch.labels, &self.chances))?.get());
            seen += BATCH as f64;
        }
        Ok(right / seen)
    }

    pub fn loss(&mut self, batch: &Batch) -> Result<f32, Error> {
        self.forward(batch)?;
        let _layer = region("loss");
        Ok(MapReduce::new(cross_entropy, add, 0.0)
            .label("loss")
            .backend(self.back)
            .run((Index, &batch.labels, &self.chances))?
            .get())
    }

    fn forward(&mut self, batch: &Batch) -> Result<(), Error> {
        let Self { front, back, .. } = *self;
        {
            let _layer = region("convolution");
            let (biases, filters) = (Along(1, &self.filter_biases.values), &self.filters.values);
            Map::new(convolve)
                .backend(front)
                .run(&mut self.maps, (Axis(0), Axis(1), Axis(2), Axis(3), biases, &batch.pixels, filters))?;
            Map::new(relu).backend(front).run(&mut self.maps, (InPlace,))?;
        }
        {
            let _layer = region("pooling");
            MapPool::new(max_pool, [2, 2]).backend(front).run(&mut self.features, &self.maps, ())?;
        }
        {
            let _layer = region("dense");
            let (biases, weights) = (Along(1, &self.biases.values), &self.weights.values);
            Map::new(weigh)
                .backend(back)
                .run(&mut self.chances, (Axis(0), Axis(1), biases, &self.features, weights))?;
        }
        let _layer = region("softmax");
        let mut of_image = Vector::zeros([BATCH]).named("of each image");
        Reduce::new(larger, f32::MIN).backend(back).rows(&mut of_image, &self.chances)?;
        Map::new(exponentiate).backend(back).run(&mut self.chances, (InPlace, Along(0, &of_image)))?;
        Reduce::new(add, 0.0).backend(back).rows(&mut of_image, &self.chances)?;
        Map::new(normalise).backend(back).run(&mut self.chances, (InPlace, Along(0, &of_image)))
    }

    /// Sets every parameter's slope, for the batch that last went forward.
    pub fn backward(&mut self, batch: &Batch) -> Result<(), Error> {
        let Self { front, back, .. } = *self;
        let mut score_slopes = Matrix::zeros([BATCH, CLASSES]).named("score slopes");
        let mut feature_slopes = Matrix::zeros([BATCH, FEATURES]).named("feature slopes");
        let mut map_slopes = Tensor4::zeros(self.maps.shape()).named("map slopes");
        {
            let _layer = region("dense backward");
            Map::new(score_slope)
                .backend(back)
                .run(&mut score_slopes, (&self.chances, Axis(1), Along(0, &batch.labels)))?;
            Map::new(feature_slope)
                .backend(back)
                .run(&mut feature_slopes, (Axis(0), Axis(1), &score_slopes, &self.weights.values))?;
            Map::new(weight_slope)
                .backend(back)
                .run(&mut self.weights.slopes, (Axis(0), Axis(1), &score_slopes, &self.features))?;
            Reduce::new(add, 0.0).backend(back).columns(&mut self.biases.slopes, &score_slopes)?;
        }
        {
            let _layer = region("pooling backward");
            Map::new(unpool)
                .backend(front)
                .run(&mut map_slopes, (&self.maps, Index, &self.features, &feature_slopes))?;
        }
        let _layer = region("convolution backward");
        let (of_filters, of_biases) =
            (MapReduce::new(filter_slope, add, 0.0), MapReduce::new(bias_slope, add, 0.0));
        of_filters.backend(front).rows(
            &mut self.filters.slopes,
            BATCH * CONVOLVED,
            (Axis(0), Axis(1), &map_slopes, &batch.pixels),
        )?;
        of_biases.backend(front).rows(
            &mut self.filter_biases.slopes,
            BATCH * CONVOLVED * CONVOLVED,
            (Axis(0), Axis(1), &map_slopes),
        )
    }
}
