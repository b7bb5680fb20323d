//! The inventories of Kubernetes and Slurm. Each node is a host.

mod cards;
mod inventory;
mod kubectl;
mod mig;
mod node;
mod nvidia;
mod slurm;
#[cfg(test)]
mod tests;

use super::format::{Format, Role, format};

pub(super) static FORMATS: &[Format] = &[
    format("Kubernetes nodes", "kubectl describe nodes", Role::Inventory, kubectl::read_description),
    format("Kubernetes nodes as JSON", "kubectl get nodes -o json", Role::Inventory, kubectl::read_json),
    format("Kubernetes nodes as YAML", "kubectl get nodes -o yaml", Role::Inventory, kubectl::read_yaml),
    format("Slurm nodes", "scontrol show nodes", Role::Inventory, slurm::read_scontrol),
    format("sinfo table", "sinfo -N -o \"%N %G %T\"", Role::Inventory, slurm::read_sinfo),
];

#[cfg(test)]
pub(super) const SAMPLES: &[(&str, &str, &str)] = {
    const KUBERNETES: &str = "worker/0/CPU:0 8 GiB; worker/1/CPU:0 64 GiB; \
        worker/1/GPU:0 NVIDIA-L4 22.5 GiB 8.9; worker/1/GPU:1 NVIDIA-L4 22.5 GiB 8.9";
    &[
        ("kubectl-describe.txt", include_str!("samples/kubectl-describe.txt"), KUBERNETES),
        ("kubectl.json", include_str!("samples/kubectl.json"), KUBERNETES),
        ("kubectl.yaml", include_str!("samples/kubectl.yaml"), KUBERNETES),
        (
            "scontrol.txt",
            include_str!("samples/scontrol.txt"),
            "worker/0/CPU:0 250 GiB; worker/0/GPU:0 a40; worker/0/GPU:1 a40; worker/1/CPU:0; worker/1/GPU:0",
        ),
        (
            "sinfo.txt",
            include_str!("samples/sinfo.txt"),
            "worker/0/CPU:0; worker/1/CPU:0; worker/1/GPU:0 t4; worker/2/CPU:0; worker/2/GPU:0 t4",
        ),
    ]
};
