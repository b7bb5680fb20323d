apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    labels:
      kubernetes.io/os: linux
    name: head
  spec: {}
  status:
    allocatable:
      cpu: "4"
      memory: 8388608Ki
      pods: "110"
    capacity:
      cpu: "4"
      memory: 8388608Ki
      pods: "110"
    conditions:
    - status: "True"
      type: Ready
    nodeInfo:
      architecture: amd64
- apiVersion: v1
  kind: Node
  metadata:
    labels:
      kubernetes.io/os: linux
      nvidia.com/cuda.driver.major: "550"
      nvidia.com/cuda.driver.minor: "54"
      nvidia.com/cuda.driver.rev: "15"
      nvidia.com/gpu.compute.major: "8"
      nvidia.com/gpu.compute.minor: "9"
      nvidia.com/gpu.count: "2"
      nvidia.com/gpu.memory: "23034"
      nvidia.com/gpu.product: NVIDIA-L4-SHARED
      nvidia.com/gpu.replicas: "4"
    name: l4-a
  spec:
    unschedulable: true
  status:
    allocatable:
      cpu: "16"
      memory: 67108864Ki
      nvidia.com/gpu: "4"
      pods: "110"
    capacity:
      cpu: "16"
      memory: 67108864Ki
      nvidia.com/gpu: "8"
      pods: "110"
    conditions:
    - status: "True"
      type: Ready
    nodeInfo:
      architecture: amd64
kind: List
