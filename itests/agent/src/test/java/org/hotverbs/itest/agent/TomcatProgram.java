package org.hotverbs.itest.agent;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** A servlet, and the JDK's HTTP client. */
final class TomcatProgram implements Program {
  private static final class Repeater extends HttpServlet {
    private static final long serialVersionUID = 1;

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
        throws IOException {
      response.getWriter().print(Long.parseLong(request.getQueryString()));
    }
  }

  @Override
  public void serve(int port) throws Exception {
    Tomcat tomcat = new Tomcat();
    tomcat.setBaseDir(Files.createTempDirectory("tomcat").toString());
    tomcat.setPort(port);
    tomcat.getConnector().setProperty("address", HOST);
    // By default it closes a connection after 100 requests, long before a move.
    tomcat.getConnector().setProperty("maxKeepAliveRequests", "-1");
    Context root = tomcat.addContext("", null);
    Tomcat.addServlet(root, "repeater", new Repeater()).addMapping("/");
    tomcat.start();
  }

  @Override
  public Callable<?> connect(int port) {
    HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    AtomicLong next = new AtomicLong();
    return () -> {
      URI page = URI.create("http://" + HOST + ":" + port + "/?" + next.incrementAndGet());
      return Program.expect(
          "" + next.get(),
          client
              .send(HttpRequest.newBuilder(page).build(), HttpResponse.BodyHandlers.ofString())
              .body());
    };
  }
}
