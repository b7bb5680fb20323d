<?xml version="1.0" ?>
<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v12.dtd">
<nvidia_smi_log>
	<driver_version>550.54.15</driver_version>
	<attached_gpus>1</attached_gpus>
	<gpu id="00000000:B1:00.0">
		<product_name>NVIDIA A30 &amp; more</product_name>
		<mig_devices>
			<mig_device><fb_memory_usage><total>6144 MiB</total></fb_memory_usage></mig_device>
		</mig_devices>
		<minor_number>3</minor_number>
		<pci><pci_gpu_link_info><link_widths><current_link_width>8x</current_link_width></link_widths></pci_gpu_link_info></pci>
		<fb_memory_usage>
			<total>24576 MiB</total>
		</fb_memory_usage>
	</gpu>
</nvidia_smi_log>
