<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
  <object type="Machine" cpuset="0xffffffff" nodeset="0x00000003" gp_index="1">
    <info name="HostName" value="box"/>
    <object type="Package" cpuset="0x00ff00ff" nodeset="0x00000001" gp_index="2">
      <object type="NUMANode" os_index="0" cpuset="0x00ff00ff" nodeset="0x00000001" local_memory="68719476736"/>
      <object type="Bridge" bridge_type="0-1">
        <object type="Bridge" bridge_type="1-1" pci_busid="0000:17:00.0">
          <object type="Bridge" bridge_type="1-1" pci_busid="0000:18:00.0">
            <object type="Bridge" bridge_type="1-1" pci_busid="0000:19:04.0">
              <object type="PCIDev" pci_busid="0000:1a:00.0" pci_type="0300 [10de:2230] [10de:1459] a1">
                <object type="OSDev" gp_index="10" name="nvml0"><info name="GPUModel" value="NVIDIA RTX A6000"/></object>
                <object type="OSDev" gp_index="11" name="cuda1"><info name="CUDAGlobalMemorySize" value="49807360"/></object>
              </object>
            </object>
            <object type="Bridge" bridge_type="1-1" pci_busid="0000:19:08.0">
              <object type="PCIDev" pci_busid="0000:1b:00.0" pci_type="0207 [15b3:101b] [15b3:0007] 00">
                <object type="OSDev" name="ib0"/>
                <object type="OSDev" name="mlx5_0"/>
              </object>
            </object>
          </object>
        </object>
        <object type="Bridge" bridge_type="1-1" pci_busid="0000:17:02.0">
          <object type="PCIDev" pci_busid="0000:1d:00.0" pci_type="0300 [10de:2230] [10de:1459] a1">
            <object type="OSDev" gp_index="12" name="nvml1"><info name="GPUModel" value="NVIDIA RTX A6000"/></object>
          </object>
        </object>
        <object type="PCIDev" pci_busid="0000:17:1f.0" pci_type="0300 [1a03:2000] [1a03:2000] 41"/>
      </object>
    </object>
    <object type="Package" cpuset="0xff00ff00" nodeset="0x00000002" gp_index="3">
      <object type="NUMANode" os_index="1" cpuset="0xff00ff00" nodeset="0x00000002" local_memory="68719476736"/>
      <object type="Bridge" bridge_type="0-1">
        <object type="Bridge" bridge_type="1-1" pci_busid="0000:b0:00.0">
          <object type="PCIDev" pci_busid="0000:b1:00.0" pci_type="0302 [10de:20b5] [10de:1533] a1"/>
        </object>
      </object>
    </object>
  </object>
  <distances2 type="OSDev" nbobjs="2" kind="9" name="NVLinkBandwidth" indexing="gp">
    <indexes length="6">10 12 </indexes>
    <u64values length="15">1000000 100000 </u64values>
    <u64values length="15">100000 1000000 </u64values>
  </distances2>
</topology>
