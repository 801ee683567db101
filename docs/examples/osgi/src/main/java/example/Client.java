package example;

import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaDevice;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;

/** Runs while some device has an active port 1. A swap of its driver goes unnoticed. */
@Component
public class Client {
  private final RdmaContext context;

  @Activate
  public Client(@Reference(target = "(rdma.ports.active=1)") RdmaDevice device) {
    context = device.open();
    context.allocate(4096);
    System.err.println("the example has opened " + device.name());
  }

  @Deactivate
  void stop() {
    context.close();
  }
}
