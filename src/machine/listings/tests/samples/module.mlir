module attributes {tf.devices = {
  "/device:CPU:0",
  "/device:GPU:0" = #tf_type.gpu_device_metadata<cc_minor = 0, cc_major = 9>,
  "/device:GPU:1" = {cc_major = 7 : i32, cc_minor = 5 : i32},
  "/device:GPU:2" = {}}} {
  %0 = "tf.NoOp"() {device = "/job:other/replica:0/task:0/device:GPU:7"} : () -> ()
}
