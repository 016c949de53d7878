//! Elements in WGSL: their declarations, and how they are made of words and taken apart again.

use std::fmt::Write;

use super::Linker;
use crate::element::Type;

impl Type {
    /// Each with what selects it from the whole.
    fn members(self) -> Vec<(String, Self)> {
        match self {
            Self::Number(_) => Vec::new(),
            Self::Struct(fields) => fields.iter().map(|&(name, own)| (format!(".f_{name}"), own)).collect(),
            Self::Array(item, len) => (0..len).map(|at| (format!("[{at}]"), *item)).collect(),
        }
    }

    /// The expression of each word of a `value`.
    pub(crate) fn pack(self, value: &str) -> Vec<String> {
        match self {
            Self::Number("bool") => vec![format!("u32({value})")],
            Self::Number("usize" | "long") => vec![format!("{value}.x"), format!("{value}.y")],
            Self::Number("f64") => Self::Number("usize").pack(&format!("parted(bitcast<u64>({value}))")),
            Self::Number(_) => vec![format!("bitcast<u32>({value})")],
            _ => self
                .members()
                .into_iter()
                .flat_map(|(path, own)| own.pack(&format!("{value}{path}")))
                .collect(),
        }
    }
}

impl Linker {
    /// It declares the type, if that has not been done.
    pub(crate) fn type_name(&mut self, of: Type) -> String {
        match of {
            Type::Number(name) => {
                self.needs.f64 |= name == "f64";
                name.to_owned()
            }
            Type::Array(item, len) => format!("array<{}, {len}>", self.type_name(*item)),
            Type::Struct(fields) => self.once("Struct", of, |linker, name| {
                let field = |&(name, own): &(&str, Type)| format!("f_{name}: {},", linker.type_name(own));
                format!("struct {name} {{ {} }}", fields.iter().map(field).collect::<String>())
            }),
        }
    }

    /// The name of something that each type has one of. `declare` gets that name.
    fn once(
        &mut self,
        what: &'static str,
        of: Type,
        declare: impl FnOnce(&mut Self, &str) -> String,
    ) -> String {
        let known = self.declared.iter().position(|&own| own == (what, of));
        let name = format!("{what}{}", known.unwrap_or(self.declared.len()));
        if known.is_none() {
            self.declared.push((what, of));
            let declaration = declare(self, &name);
            let _ = writeln!(self.source, "{declaration}");
        }
        name
    }

    /// The expression that makes one of the `word` at each position. The floats of a constant are hidden from the compiler.
    pub(crate) fn unpack(&mut self, of: Type, is_constant: bool, word: &dyn Fn(usize) -> String) -> String {
        let name = self.type_name(of);
        match of {
            Type::Number("bool") => format!("({} != 0u)", word(0)),
            Type::Number("usize" | "long") => format!("usize({}, {})", word(0), word(1)),
            Type::Number("f64") => format!("from_bits64(joined(usize({}, {})))", word(0), word(1)),
            Type::Number("f32") if is_constant => format!("from_bits({})", word(0)),
            Type::Number(_) => format!("bitcast<{name}>({})", word(0)),
            _ => {
                let mut end = 0;
                let member = |(_, own): (String, Type)| {
                    let first = end;
                    end += own.words();
                    self.unpack(own, is_constant, &|at| word(first + at))
                };
                format!("{name}({})", of.members().into_iter().map(member).collect::<Vec<_>>().join(", "))
            }
        }
    }

    /// A function of an input's number and an element's index.
    pub(crate) fn loader(&mut self, of: Type) -> String {
        self.once("load", of, |linker, name| {
            let value =
                linker.unpack(of, false, &|at| format!("load(source, index * {}u + {at}u)", of.words()));
            format!("fn {name}(source: u32, index: u32) -> {} {{ return {value}; }}", linker.type_name(of))
        })
    }

    /// A function of a window and a place that it sees.
    pub(crate) fn window_loader(&mut self, of: Type) -> String {
        self.once("seen", of, |linker, name| {
            let value =
                linker.unpack(of, false, &|at| format!("window_word(window, seen, {}u, {at}u)", of.words()));
            format!("fn {name}(window: Window, seen: Seen) -> {} {{ return {value}; }}", linker.type_name(of))
        })
    }
}
