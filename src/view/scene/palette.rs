//! Colours by meaning. A [`Paint`] becomes a colour only when the theme is known.

use crate::machine::device::DeviceName;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Paint {
    /// `0xRRGGBB` on a light and on a dark background.
    light: u32,
    dark: u32,
}

/// Okabe and Ito's colour-blind-safe hues and one of Paul Tol's, lightened for the dark theme.
const CATEGORIES: [Paint; 8] = [
    Paint::new(0x0072b2, 0x4a9fe0),
    Paint::new(0xe69f00, 0xf0b03a),
    Paint::new(0x009e73, 0x2dbd92),
    Paint::new(0xcc79a7, 0xe092be),
    Paint::new(0x56b4e9, 0x9ad8f7),
    Paint::new(0xd55e00, 0xf07c36),
    Paint::new(0x5b4bb0, 0x9d8ff0),
    Paint::new(0xb5a800, 0xe6dd5a),
];

/// Evenly spaced in lightness, so that the order survives any colour vision and a grey print. Darker is more in both
/// themes, so it stops short of either background.
const RAMP: [u32; 5] = [0xdcf0c4, 0x93d6b0, 0x4bb3c4, 0x3787d0, 0x5d52d2];

impl Paint {
    pub(crate) const BACKGROUND: Self = Self::new(0xffffff, 0x14171c);
    /// A panel on the background.
    pub(crate) const SURFACE: Self = Self::new(0xf4f6f8, 0x1e232b);
    pub(crate) const TEXT: Self = Self::new(0x1b2028, 0xe6e9ee);
    pub(crate) const MUTED: Self = Self::new(0x59636f, 0x9ba5b3);
    pub(crate) const BORDER: Self = Self::new(0xd0d6de, 0x39414d);
    pub(crate) const ACCENT: Self = Self::new(0x0b62d6, 0x6cb0ff);

    pub(crate) const DANGER: Self = Self::new(0xc4302b, 0xff8078);
    /// A CPU, a plain wire, or whatever has no category.
    pub(crate) const NEUTRAL: Self = Self::new(0x8a94a1, 0x7d8896);
    /// How many categories there are before the colours repeat.
    pub(crate) const CATEGORY_COUNT: usize = CATEGORIES.len();

    const fn new(light: u32, dark: u32) -> Self {
        Self { light, dark }
    }

    pub(crate) fn category(index: usize) -> Self {
        CATEGORIES[index % CATEGORIES.len()]
    }

    pub(crate) fn of_group(group: usize) -> Self {
        Self::category(Self::number_of_group(group))
    }

    /// Each run of eight starts three colours on, so that groups eight apart, which are often neighbours, differ.
    pub(crate) fn number_of_group(group: usize) -> usize {
        (group + group / Self::CATEGORY_COUNT * 3) % Self::CATEGORY_COUNT
    }

    /// The sequential colour for `fraction`, from 0 (the lightest) to 1.
    pub(crate) fn ramp(fraction: f32) -> Self {
        let position = fraction.clamp(0.0, 1.0) * (RAMP.len() - 1) as f32;
        let stop = (position as usize).min(RAMP.len() - 2);
        let [from, to] = [RAMP[stop], RAMP[stop + 1]].map(|colour| Self::new(colour, colour));
        from.mixed(to, position - stop as f32)
    }

    /// A wash of this paint, on which [`Paint::TEXT`] is readable.
    pub(crate) fn tint(self) -> Self {
        self.faded(0.2)
    }

    /// This paint at `strength`, from 0 (the background) to 1. It stays opaque.
    pub(crate) fn faded(self, strength: f32) -> Self {
        Self::BACKGROUND.mixed(self, strength)
    }

    /// `share` of the way from this paint to `other`.
    pub(crate) fn mixed(self, other: Self, share: f32) -> Self {
        let mix = |from: u32, to: u32| {
            let channel = |shift: u32| {
                let (from, to) = ((from >> shift & 255) as f32, (to >> shift & 255) as f32);
                ((from + (to - from) * share + 0.5) as u32) << shift
            };
            channel(16) | channel(8) | channel(0)
        };
        Self::new(mix(self.light, other.light), mix(self.dark, other.dark))
    }

    /// Black or white, whichever reads better on this paint.
    pub(crate) fn ink(self) -> Self {
        let ink = |colour| if luminance(colour) > 0.22 { 0x0b0e12 } else { 0xffffff };
        Self::new(ink(self.light), ink(self.dark))
    }

    /// The colour for CSS or SVG, such as `#0072b2`.
    pub(crate) fn css(self, dark: bool) -> String {
        format!("#{:06x}", if dark { self.dark } else { self.light })
    }
}

/// A device's colour, the same in every view. CPUs are neutral.
pub(crate) fn device_colour(name: &DeviceName) -> Paint {
    if name.device_type.as_deref().is_none_or(|kind| kind.ends_with("CPU")) {
        return Paint::NEUTRAL;
    }
    // Ordinals count from the low bit and tasks from the high one, so that eight devices differ however they are split.
    let task = (name.task.unwrap_or(0) as u8).reverse_bits() >> 5;
    Paint::category(name.id.unwrap_or(0) as usize ^ usize::from(task))
}

/// Relative luminance, taking the sRGB curve as a square.
fn luminance(colour: u32) -> f32 {
    let channel = |shift: u32| ((colour >> shift & 255) as f32 / 255.0).powi(2);
    0.2126 * channel(16) + 0.7152 * channel(8) + 0.0722 * channel(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eight_devices_differ_however_they_are_split_among_tasks() {
        for per_task in [1, 2, 4, 8] {
            let name = |index| DeviceName::full("worker", index / per_task, "GPU", index % per_task);
            let colours: Vec<_> = (0..8).map(|index| device_colour(&name(index))).collect();
            assert!(CATEGORIES.iter().all(|colour| colours.contains(colour)), "{per_task} a task");
        }
        assert_eq!(device_colour(&DeviceName::local("CPU", 3)), Paint::NEUTRAL);
    }

    #[test]
    fn the_ramp_darkens_steadily_and_is_the_same_in_both_themes() {
        let steps: Vec<_> = (0..=20u8).map(|step| Paint::ramp(f32::from(step) / 20.0)).collect();
        assert!(steps.is_sorted_by(|a, b| luminance(a.light) > luminance(b.light)));
        assert!(steps.iter().all(|step| step.light == step.dark));
        let contrast = (luminance(steps[20].dark) + 0.05) / (luminance(Paint::BACKGROUND.dark) + 0.05);
        assert!(contrast >= 3.0, "{contrast}");
        assert_eq!([steps[0].ink().css(false), steps[20].ink().css(false)], ["#0b0e12", "#ffffff"]);
    }
}
