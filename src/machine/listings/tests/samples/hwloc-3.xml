<topology version="3.0">
  <object type="Machine" cpuset="0x00000003" nodeset="0x00000001">
    <object type="NUMANode" os_index="0" cpuset="0x00000003" nodeset="0x00000001" local_memory="1073741824"/>
    <object type="Bridge" bridge_type="0-1">
      <object type="PCIDev" pci_busid="0000:00:01.0" pci_type="0302 [10de:2901] [10de:1999] a1 00">
        <object type="OSDev" gp_index="7" name="nvml1"><info name="GPUModel" value="NVIDIA B200"/></object>
        <object type="OSDev" gp_index="5" name="cuda0"><info name="CUDAGlobalMemorySize" value="1048576KiB"/></object>
      </object>
      <object type="PCIDev" pci_busid="0000:00:02.0" pci_type="0302 [10de:2901] [10de:1999] a1 00">
        <object type="OSDev" gp_index="8" name="nvml0"><info name="GPUModel" value="NVIDIA B200"/></object>
      </object>
      <object type="PCIDev" gp_index="9" subtype="NVSwitch" pci_busid="0000:00:03.0" pci_type="0680 [10de:22a3] [10de:1796] a1 00"/>
    </object>
  </object>
  <distances2hetero nbobjs="3" kind="25" name="NVLinkBandwidth">
    <indexes length="25">OSDev:7 OSDev:8 PCIDev:9 </indexes>
    <u64values length="48">1000000 0 900000 0 1000000 900000 900000 900000 0 </u64values>
  </distances2hetero>
</topology>
