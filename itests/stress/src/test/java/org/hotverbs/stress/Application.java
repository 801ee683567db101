package org.hotverbs.stress;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.RdmaException;
import org.junit.jupiter.api.function.Executable;

/** One thread of an application that makes random calls on handles that it shares with others. */
final class Application {
  private record Action(int weight, Executable call) {}

  private final Storm storm;
  private final Random random;
  private final Posts posts;
  private final List<Executable> choices = new ArrayList<>();

  Application(Storm storm, Random random) {
    this.storm = storm;
    this.random = random;
    posts = new Posts(storm.model, random);
    List.of(
            new Action(200, () -> posts.send(link())),
            new Action(150, () -> posts.receive(link().near())),
            new Action(250, () -> storm.take(batch(), sink().queue::poll)),
            new Action(30, () -> storm.take(batch(), sink().queue::pollBrief)),
            new Action(30, this::awaitBriefly),
            new Action(30, () -> sink().whenReady()),
            new Action(
                10,
                () -> storm.model.acceptedUntracked(link().near().queue().post(storm.changing))),
            new Action(5, () -> link().near().queue().setServiceLevel(random.nextInt(-1, 17))),
            new Action(20, this::connect),
            new Action(5, this::reconnect),
            new Action(5, this::create),
            new Action(6, this::close))
        .forEach(action -> choices.addAll(Collections.nCopies(action.weight, action.call)));
  }

  void step() throws Throwable {
    try {
      choices.get(random.nextInt(choices.size())).execute();
    } catch (RdmaException e) {
      // A dead site would make every later call a refusal, and the run a test of nothing.
      if (e.kind() == RdmaException.Kind.DEVICE_LOST && random.nextInt(8) == 0) {
        openSite();
        connect();
      }
      throw e;
    }
  }

  void openSite() {
    storm.sites.add(new Site(storm.manager.device(Storm.device(random)), random));
  }

  void connect() {
    connect(site().addPair(random), site().addPair(random));
  }

  private void reconnect() {
    Link link = link();
    link.near().queue().reset();
    link.far().queue().reset();
    connect(link.near(), link.far());
  }

  private void connect(Site.Pair one, Site.Pair other) {
    ConnectOptions options =
        ConnectOptions.builder()
            .mtu(1024)
            .ackTimeout(10)
            .retries(1 + random.nextInt(7))
            .rnrRetries(random.nextBoolean() ? 2 : ConnectOptions.RETRY_FOREVER)
            .build();
    one.queue().connect(other.queue().address(), options);
    other.queue().connect(one.queue().address(), options);
    publish(one, other);
    publish(other, one);
  }

  private void publish(Site.Pair near, Site.Pair far) {
    storm.links.add(
        new Link(
            near,
            far,
            near.site().context.importRegion(far.site().regions.pick(random, 1).descriptor())));
  }

  private void awaitBriefly() throws InterruptedException {
    CompletionQueue queue = sink().queue;
    storm.take(batch(), into -> queue.await(into, Duration.ofNanos(random.nextInt(300_000))));
  }

  private void create() {
    switch (random.nextInt(5)) {
      case 0 -> openSite();
      case 1 -> site().addSink();
      case 2 -> site().addShared(random);
      case 3 -> site().addPool();
      default -> site().addRegion();
    }
  }

  private void close() {
    Link link = link();
    Site site = link.near().site();
    switch (random.nextInt(12)) {
      case 0 -> {
        site.close();
        openSite();
      }
      case 1 -> {
        link.near().sendSink().close();
        site.addSink();
        site.addShared(random);
      }
      case 2 -> {
        site.shared.pick(random, 1).queue().close();
        site.addShared(random);
      }
      case 3 -> {
        site.pools.pick(random, 1).close();
        site.addPool();
      }
      case 4, 5 -> {
        site.regions.pick(random, 1).close();
        site.addRegion();
      }
      case 6 -> link.remote().close();
      case 7 -> link.near().queue().reset();
      default -> link.near().queue().close();
    }
  }

  private Site site() {
    return storm.sites.pick(random, 2);
  }

  private Link link() {
    return storm.links.pick(random, 4);
  }

  private Site.Sink sink() {
    return random.nextBoolean() ? link().near().sendSink() : link().near().receiveSink();
  }

  private Completions batch() {
    return new Completions(1 + random.nextInt(8));
  }
}
