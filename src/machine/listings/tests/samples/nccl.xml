<!-- Written by hand. -->
<system version="1">
  <cpu numaid="0" affinity="00000000,0000ffff">
    <pci busid="0000:10:00.0" class="0x060400">
      <pci busid="0000:11:00.0" class="0x030200" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu dev="1" sm="86" rank="0">
          <nvlink target="0000:11:00.0" count="4" tclass="0x030200"/>
          <nvlink target="0000:81:00.0" count="2" tclass="0x030200"/>
        </gpu>
      </pci>
      <pci busid="0000:12:00.0" class="0x030200"><gpu dev="0" sm="86" rank="1"/></pci>
      <pci busid="0000:13:00.0" class="0x020700"><nic><net name="mlx5_3" dev="0"/></nic></pci>
    </pci>
  </cpu>
  <cpu numaid="1" affinity="00000000,ffff0000">
    <pci busid="0000:81:00.0" class="0x030200"/>
  </cpu>
</system>
