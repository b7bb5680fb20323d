//! The link matrix and the drawing of a GPU host.

pub(crate) mod document;
mod layout;
mod loads;
mod machine;
mod matrix;

pub(crate) use loads::traffic_picture;
pub(crate) use machine::{Way, machine_overlay, machine_picture, wires_along};
pub(crate) use matrix::{matrix_overlay, matrix_picture};

use crate::machine::snapshot::LinkClass;

/// A target's id lists the positions of the GPUs that it stands for.
pub(crate) fn target_id(gpus: &[usize]) -> String {
    crate::base::wording::joined(gpus, ",")
}

/// The GPUs that a target of either picture stands for.
pub(crate) fn picked_gpus(id: &str) -> Vec<usize> {
    id.split(',').filter_map(|gpu| gpu.parse().ok()).collect()
}

/// The number of links in a class.
fn bonded(class: LinkClass) -> u32 {
    if let LinkClass::NvLink(links) | LinkClass::Xgmi(links) = class { links } else { 0 }
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::base::testing::test;
    use crate::base::wording::joined;
    use crate::machine::interconnect::Wiring;
    use crate::machine::interconnect::tests::from_matrix;
    use crate::view::scene::Scene;

    fn legend(gpus: u32, classes: &str) -> String {
        let scene = machine_picture(&Wiring::of(&from_matrix(gpus, classes, &[]), 0).unwrap());
        scene.legend.iter().map(|entry| entry.label.as_str()).collect::<Vec<_>>().join("; ")
    }

    #[test]
    fn direct_switched_and_untold_nvlinks_are_drawn_apart() {
        assert_eq!(legend(3, "NV2 NV1 SYS"), "NV2, direct; NV1, direct; connection not known");
        assert!(legend(3, "NV18 NV18 NV18").contains("NVLinks to the switches"));
        assert!(legend(2, "NV4").contains("NV4, direct or switched"));
    }

    #[test]
    fn c2c_and_dead_nics_are_drawn_and_indirect_xgmi_is_not() {
        let mut snapshot = from_matrix(3, "XGMI2 XGMI1 XGMI2", &["PIX PIX PIX"]);
        let host = &mut snapshot.hosts[0];
        (host.links[1].indirect, host.nics[0].problem) = (Some(true), Some("port 1 is down".into()));
        host.devices[0].c2c_bytes_per_second = Some(450_000_000_000);
        let wiring = Wiring::of(&snapshot, 0).unwrap();
        let labels = |scene: Scene| joined(scene.legend.iter().map(|entry| &entry.label), "; ");
        let expected = "PCIe; NVLink-C2C to the CPU, 450 GB/s; XGMI2, direct; a NIC that carries nothing";
        assert_eq!(labels(machine_picture(&wiring)), expected);
        assert!(labels(matrix_picture(&wiring).unwrap()).contains("XGMI0: Infinity Fabric, through other GPUs; PIX"));
        assert!(machine_overlay(&wiring, &[0, 2]).marks.is_empty());
    }

    #[test]
    fn cards_do_not_overlap_and_each_cell_picks_its_pair() {
        let snapshot = from_matrix(4, "PIX NODE SYS NODE SYS SYS", &["PIX PIX NODE SYS", "SYS SYS SYS PHB"]);
        let wiring = Wiring::of(&snapshot, 0).unwrap();
        let scene = machine_picture(&wiring);
        assert_eq!(scene.targets().len(), 4);
        for (index, target) in scene.targets().iter().enumerate() {
            assert!(scene.targets()[..index].iter().all(|other| !other.area.meets(target.area)));
        }
        let matrix = matrix_picture(&wiring).unwrap();
        let cell = matrix.targets().iter().find(|target| target.label.starts_with("GPU 3 to GPU 1: SYS")).unwrap();
        assert_eq!(picked_gpus(&cell.id), [3, 1]);
        assert!(!machine_overlay(&wiring, &[3, 1]).marks.is_empty());
    }
}
