//! One call, without its types.

use std::hash::BuildHasher;

use crate::Element;
use crate::element::AnyElement;
use crate::function::{Definition, Function, Type, Unchanged};
use crate::operand::{Operand, Role};
use crate::outputs::Target;
use crate::record::Access;

#[derive(Clone, Copy)]
pub(crate) struct Combiner<'a> {
    pub definition: &'static Definition,
    pub identity: &'a dyn AnyElement,
    pub unchanged: &'static Definition,
}

impl<'a> Combiner<'a> {
    pub fn new<R: Function>(identity: &'a R::Output) -> Self {
        Self {
            definition: const { &R::DEFINITION },
            identity,
            unchanged: const { &Unchanged::<R::Output>::DEFINITION },
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Work<'a> {
    pub shape: &'a [usize],
    pub function: &'static Definition,
    /// That of the function's values.
    pub element: Type,
    pub operands: &'a [Operand<'a>],
    pub combiner: Option<Combiner<'a>>,
    /// The axis that is reduced, unless all are.
    pub axis: Option<usize>,
}

impl<'a> Work<'a> {
    pub fn new<F: Function>(shape: &'a [usize], operands: &'a [Operand<'a>]) -> Self {
        Self {
            shape,
            function: const { &F::DEFINITION },
            element: F::Output::TYPE,
            operands,
            combiner: None,
            axis: None,
        }
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// With the loops and branches of those that are fused into it.
    pub fn whole_function(&self) -> Definition {
        self.operands.iter().filter_map(Operand::fused).fold(*self.function, Definition::with)
    }

    pub fn functions(&self) -> impl Iterator<Item = &'static Definition> + use<'a> {
        let fused = self.operands.iter().filter_map(Operand::fused);
        [self.function].into_iter().chain(self.combiner.map(|own| own.definition)).chain(fused)
    }

    /// What a stencil leaves out along each axis.
    pub fn rim(&self) -> [usize; 3] {
        self.operands.iter().find_map(Operand::window).map_or([0; 3], |window| window.rim)
    }

    fn is_in_place(&self) -> bool {
        self.operands.iter().any(|operand| matches!(operand.role, Role::InPlace(_)))
    }

    /// Whether it reads what its outputs hold, or leaves some of that.
    pub fn keeps(&self, targets: &[Target]) -> bool {
        self.is_in_place() || self.rim() != [0; 3] || targets.iter().any(|target| target.stride.is_some())
    }

    pub fn reads(&self, targets: &[Target]) -> Vec<(Access, u64)> {
        let kept = |target: &Target| {
            let is_whole = self.rim() == [0; 3] && target.stride.is_none();
            let access = if is_whole {
                self.is_in_place().then_some(Access::Elementwise)
            } else {
                Some(Access::Random)
            };
            Some((access?, target.storage.subject().id))
        };
        targets.iter().filter_map(kept).chain(self.operands.iter().filter_map(Operand::read)).collect()
    }

    pub fn stream(&self) -> Option<u64> {
        self.operands
            .iter()
            .find_map(|own| if let Role::Draws { stream, .. } = own.role { Some(stream) } else { None })
    }

    /// The identity, and then the sizes and values of operands and outputs.
    pub fn append_words(&self, strides: impl Iterator<Item = [u32; 2]>, words: &mut Vec<u32>) {
        self.combiner.into_iter().for_each(|combiner| combiner.identity.append_to(words));
        words.extend(strides.flatten());
        self.operands.iter().for_each(|operand| operand.append_words(self.shape, words));
    }

    /// Of all that it is given beside containers. It fits a JSON number.
    pub fn hash_of_values(&self, targets: &[Target]) -> u64 {
        let mut words =
            Vec::from_iter(self.operands.iter().find_map(Operand::window).map(|own| u32::from(own.edge)));
        self.append_words(targets.iter().filter_map(|target| Some(target.stride?.words())), &mut words);
        rustc_hash::FxBuildHasher.hash_one(words) >> 16
    }
}
