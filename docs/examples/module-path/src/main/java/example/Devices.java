package example;

import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaDevice;

public class Devices {
  public static void main(String[] args) {
    try (Rdma rdma = Rdma.open()) {
      for (RdmaDevice device : rdma.devices()) {
        System.out.println(device.name() + " is served by " + device.driver());
      }
    }
  }
}
