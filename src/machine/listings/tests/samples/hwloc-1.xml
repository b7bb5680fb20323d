<topology>
  <object type="Machine" cpuset="0x0000000f" local_memory="17179869184">
    <object type="Bridge" bridge_type="0-1">
      <object type="PCIDev" pci_busid="0000:00:05.0" pci_type="0302 [10de:102d] [10de:106c] a1"/>
      <object type="PCIDev" pci_busid="0000:00:04.0" pci_type="0302 [10de:102d] [10de:106c] a1">
        <info name="PCIDevice" value="GK210GL [Tesla K80]"/>
      </object>
    </object>
  </object>
</topology>
