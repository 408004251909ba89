//! The GPU to emit for.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Vendor {
    #[default]
    Nvidia,
    Amd,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// `sm_90a` is version 90 with the suffix `a`.
    Nvidia { version: u32, suffix: Option<char> },
    /// A name such as `gfx942`.
    Amd(String),
}

impl Target {
    pub fn vendor(&self) -> Vendor {
        match self {
            Self::Nvidia { .. } => Vendor::Nvidia,
            Self::Amd(_) => Vendor::Amd,
        }
    }
}
