//! The GPU to emit for.

use crate::{Attribute, Diagnostic, Function, Listing, Module, Span};
use std::{fmt, str::FromStr};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Vendor {
    #[default]
    Nvidia,
    Amd,
}

impl fmt::Display for Vendor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nvidia => "NVIDIA",
            Self::Amd => "AMD",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// `sm_90a` is version 90 with the suffix `a`.
    Nvidia { version: u32, suffix: Option<char> },
    /// A name such as `gfx942`.
    Amd(String),
}

/// Each NVIDIA GPU: its version, its suffixes, and the first PTX version that knows it.
const NVIDIA: &[(u32, &str, u32)] = &[
    (70, "", 60),
    (72, "", 61),
    (75, "", 63),
    (80, "", 70),
    (86, "", 71),
    (87, "", 74),
    (88, "", 90),
    (89, "", 78),
    (90, "a", 78),
    (100, "af", 86),
    (101, "af", 86),
    (103, "af", 88),
    (110, "af", 90),
    (120, "af", 87),
    (121, "af", 88),
];

/// What follows `gfx` in the name of an AMD GPU.
const AMD: &str = "600 601 602 700 701 702 703 704 705 801 802 803 805 810 900 902 904 906 908 909 90a 90c 940 941 942 \
    950 1010 1011 1012 1013 1030 1031 1032 1033 1034 1035 1036 1100 1101 1102 1103 1150 1151 1152 1153 1200 1201 1250 \
    1251 9-generic 9-4-generic 10-1-generic 10-3-generic 11-generic 12-generic";

const CPU: &str = "target-cpu";
const FEATURES: &str = "target-features";

impl Target {
    /// PTX for it runs on every NVIDIA GPU that warpsat supports.
    pub const OLDEST_NVIDIA: Self = Self::Nvidia { version: NVIDIA[0].0, suffix: None };

    /// Whether a name is that of an NVIDIA GPU before the oldest that warpsat writes for.
    pub fn is_too_old(name: &str) -> bool {
        matches!(Self::any_nvidia(name), Some(Self::Nvidia { version, .. }) if version < NVIDIA[0].0)
    }

    /// Any name of the form of `sm_90a`, known or not.
    fn any_nvidia(name: &str) -> Option<Self> {
        let suffix = name.chars().last().filter(char::is_ascii_lowercase);
        let digits = name.strip_prefix("sm_")?;
        Some(Self::Nvidia { version: digits[..digits.len().checked_sub(suffix.iter().len())?].parse().ok()?, suffix })
    }

    pub fn vendor(&self) -> Vendor {
        match self {
            Self::Nvidia { .. } => Vendor::Nvidia,
            Self::Amd(_) => Vendor::Amd,
        }
    }

    /// The first PTX version that knows this GPU, times ten: 78 is `.version 7.8`.
    pub fn first_ptx_version(&self) -> Option<u32> {
        let Self::Nvidia { version, suffix } = self else { return None };
        let plain = NVIDIA.iter().find(|gpu| gpu.0 == *version)?.2;
        Some(plain.max(match suffix {
            None => 0,
            Some('a') => 80,
            Some(_) => 88,
        }))
    }

    /// The GPU to emit `module` for: the requested one if the module can run there, else the one it was built for.
    pub fn choose(module: &Module, requested: Option<&Self>) -> Result<Self, Diagnostic> {
        let stated = module.stated_processor();
        let span = stated.map_or(Span::default(), |stated| stated.1);
        let vendor = module.vendor;
        match (requested, stated) {
            (Some(target), _) if target.vendor() != vendor => Err(Diagnostic::new(
                span,
                format!("the input is code for {vendor} GPUs, but {target} is an {} GPU", target.vendor()),
                format!("leave out --target, or compile the source for {target}"),
            )),
            // The wavefront size and the device libraries of the first GPU are already part of the code.
            (Some(Self::Amd(name)), Some((built_for, _))) if name != built_for => Err(Diagnostic::new(
                span,
                format!("the input was built for {built_for}, and cannot move to {name}"),
                format!("leave out --target, or compile the source for {name}"),
            )),
            (Some(target), _) => Ok(target.clone()),
            (None, None) if vendor == Vendor::Nvidia => Ok(Self::OLDEST_NVIDIA),
            (None, None) => {
                Err(Diagnostic::new(span, "the input does not name its GPU", "name one, such as --target gfx942"))
            }
            (None, Some((name, _))) => {
                let target = match Self::any_nvidia(name) {
                    _ if Self::is_too_old(name) => Self::OLDEST_NVIDIA,
                    // PTX says itself which version its GPU needs.
                    Some(target) if module.listing.is_some() => target,
                    _ => name.parse().map_err(|error: Diagnostic| Diagnostic {
                        message: format!("the input was built for the {}", error.message),
                        help: format!("pass --target, and {}", error.help),
                        span,
                    })?,
                };
                Self::choose(module, Some(&target))
            }
        }
    }
}

impl FromStr for Target {
    type Err = Diagnostic;

    fn from_str(name: &str) -> Result<Self, Diagnostic> {
        if name.strip_prefix("gfx").is_some_and(|model| AMD.split(' ').any(|known| known == model)) {
            return Ok(Self::Amd(name.into()));
        }
        let mut nvidia = NVIDIA.iter().flat_map(|&(version, suffixes, _)| {
            [None].into_iter().chain(suffixes.chars().map(Some)).map(move |suffix| Self::Nvidia { version, suffix })
        });
        nvidia.find(|target| target.to_string() == name).ok_or_else(|| {
            let known: Vec<_> = NVIDIA.iter().map(|gpu| format!("sm_{}", gpu.0)).collect();
            Diagnostic::new(
                Span::default(),
                format!("unknown target `{}`", name.escape_debug()),
                format!(
                    "choose one of {} (with the suffix a from sm_90, or f from sm_100), or an AMD GPU such as gfx942",
                    known.join(", ")
                ),
            )
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nvidia { version, suffix: None } => write!(f, "sm_{version}"),
            Self::Nvidia { version, suffix: Some(suffix) } => write!(f, "sm_{version}{suffix}"),
            Self::Amd(name) => f.write_str(name),
        }
    }
}

impl Module {
    /// The name of the GPU that the module was built for, and a function that says so. Kernels have the first word.
    pub fn stated_processor(&self) -> Option<(&str, Span)> {
        if let Some(Listing { target: (name, span), .. }) = &self.listing {
            return Some((name, *span));
        }
        let kernels = self.functions.values().filter(|function| function.kernel);
        kernels.chain(self.functions.values()).find_map(|function| {
            let name = function.attributes.text(CPU).filter(|name| !name.is_empty())?;
            Some((name, function.symbol.span))
        })
    }

    /// Makes the functions' attributes name `target`.
    pub fn retarget(&mut self, target: &Target) {
        let name = target.to_string();
        if let Some(listing) = &mut self.listing {
            listing.target.0 = name.as_str().into();
        }
        for function in self.functions.values_mut() {
            if function.body.is_some() || function.attributes.has(CPU) {
                function.attributes.set(Attribute::Quoted(CPU.into(), Some(name.as_str().into())));
                retarget_features(function, target);
            }
        }
    }
}

/// clang repeats an NVIDIA GPU among the features, next to a PTX version that has to know it.
fn retarget_features(function: &mut Function, target: &Target) {
    let (Some(features), Some(first)) = (function.attributes.text(FEATURES), target.first_ptx_version()) else {
        return;
    };
    let renamed = features.split(',').map(|feature| match feature.strip_prefix("+ptx").map(str::parse::<u32>) {
        Some(Ok(version)) => format!("+ptx{}", version.max(first)),
        _ if feature.starts_with("+sm_") => format!("+{target}"),
        _ => feature.to_owned(),
    });
    let features = renamed.collect::<Vec<_>>().join(",");
    function.attributes.set(Attribute::Quoted(FEATURES.into(), Some(features.into())));
}
