//! From where a slice is seen in 3D.

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::quoted;
use crate::view::scene::Point;

const DEGREES_PER_PIXEL: f32 = 0.3;

/// In degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Camera {
    pub yaw: f32,
    pub pitch: f32,
}

impl Camera {
    /// An angle at which few chips of a 4x4x4 cube hide one another.
    pub(crate) const START: Self = Self { yaw: 25.0, pitch: 15.0 };
    pub(super) const MOST_PITCH: f32 = 30.0;

    /// Reads what [`Camera::text`] writes. The empty text is the start.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let degrees =
            |text: &str, most: f32| text.trim().parse::<i32>().ok().map(|it| it as f32).filter(|it| it.abs() <= most);
        let read = || {
            let (yaw, pitch) = text.split_once(',')?;
            Some(Self { yaw: degrees(yaw, 360.0)?, pitch: degrees(pitch, Self::MOST_PITCH)? })
        };
        read().or(text.is_empty().then_some(Self::START)).ok_or_else(|| {
            Diagnostic::error("usage", format!("`angle` cannot be {}, so the default angle is drawn", quoted(text)))
                .hint("give a turn from -360 to 360 and a tilt from -30 to 30, in whole degrees, such as `30,20`")
        })
    }

    /// Such as `30,20`.
    pub(crate) fn text(self) -> String {
        let Self { yaw, pitch } = self.rounded();
        format!("{},{}", yaw as i32, pitch as i32)
    }

    /// To the whole degrees that a link holds.
    pub(crate) fn rounded(self) -> Self {
        Self { yaw: self.yaw.round(), pitch: self.pitch.round() }
    }

    /// After a drag by `step` pixels.
    pub(crate) fn turned(self, step: Point) -> Self {
        let pitch = (self.pitch + step.y * DEGREES_PER_PIXEL).clamp(-Self::MOST_PITCH, Self::MOST_PITCH);
        Self { yaw: (self.yaw - step.x * DEGREES_PER_PIXEL) % 360.0, pitch }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::view::scene::point;

    #[test]
    fn every_turn_can_be_read_back_and_nothing_else() {
        for step in [point(0.0, 0.0), point(7.0, -3.0), point(5000.0, 5000.0), point(-1116.0, -5000.0)] {
            let camera = Camera::START.turned(step);
            assert_eq!(Camera::parse(&camera.text()), Ok(camera.rounded()));
        }
        assert_eq!(Camera::parse(""), Ok(Camera::START));
        for bad in ["30", "30,31", "361,0", "1.5,2", "NaN,0", "1,2,3"] {
            assert!(Camera::parse(bad).unwrap_err().message.contains(bad));
        }
    }
}
