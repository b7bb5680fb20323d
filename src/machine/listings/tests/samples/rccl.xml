<system version="2">
  <cpu numaid="-1">
    <pci busid="0000:0c:00.0" class="0x120000" vendor="0x1002">
      <gpu dev="0" sm="304" gcn="gfx942"><xgmi target="0000:22:00.0" count="1" tclass="0x120000"/></gpu>
    </pci>
    <pci busid="0000:22:00.0" class="0x120000" vendor="0x1002"><gpu dev="1" sm="304" gcn="gfx942"/></pci>
  </cpu>
</system>
