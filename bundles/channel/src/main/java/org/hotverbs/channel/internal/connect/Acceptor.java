package org.hotverbs.channel.internal.connect;

import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.wire.Extensions;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * The listening side: it deals new channels out among their endpoints, leads those that resume back
 * to theirs, and queues them for the application. Used under the lock of the listener's domain. It
 * talks to each {@link Admission}, which may live in another domain, only through commands.
 */
public final class Acceptor {
  /** What a listener of any release tells a client that resumes, or asks for a trial, in vain. */
  static final String UNKNOWN_CHANNEL = "it no longer has this channel";

  private static final int MAX_UNACCEPTED = 1024;
  private static final int MAX_CHECKS = 8;

  final InetSocketAddress address;
  final DomainLoop loop;

  private final List<? extends LocalEndpoint> owners;
  private final LocalEndpoint endpoint;
  private final Runnable changed;

  /** The latest answers to clients that only try the way, as {@link PathCheck} does. */
  private final Queue<TrialAnswer> checks = new ArrayDeque<>();

  private final Callers callers;
  private final Map<UUID, Admission> live = new HashMap<>();
  private final Set<Admission> unaccepted = new HashSet<>();
  private final Set<Admission> ready = new LinkedHashSet<>();

  /** After the close, the channels that can resume only through the listener's own port. */
  private final Set<Admission> holdingPort = new HashSet<>();

  private final Set<PendingRequest> requests = new HashSet<>();
  private final long requestNanos;

  /** Who chooses the endpoints, if they are not dealt out in turn. */
  private @Nullable Consumer<PendingRequest> chooser;

  private @Nullable TcpPort port;

  /** After the close, where the channels that live on resume. */
  private @Nullable TcpPort resumePort;

  private int nextOwner;
  private int unansweredCommands;
  private boolean closed;

  /**
   * Starts listening. It runs {@code changed} when there is a channel to take, or it has settled.
   */
  public Acceptor(
      LocalEndpoint endpoint,
      InetSocketAddress wanted,
      List<? extends LocalEndpoint> owners,
      Runnable changed) {
    this.endpoint = endpoint;
    this.owners = owners;
    this.changed = changed;
    loop = endpoint.services().loop;
    requestNanos = endpoint.options().connectTimeout().toNanos();
    callers = new Callers(loop, endpoint.options(), this::verified);
    TcpPort opened = new TcpPort(loop, wanted, callers::makeRoom, callers::add);
    port = opened;
    address = opened.address;
  }

  public InetSocketAddress address() {
    return address;
  }

  /** Has the application answer each new caller, and take those that are no channels. */
  public void handOut(
      Consumer<PendingRequest> newCallers,
      @Nullable BiConsumer<? super SocketChannel, ? super ByteBuffer> otherClients) {
    chooser = newCallers;
    callers.setOtherClients(otherClients);
  }

  public boolean isClosed() {
    return closed;
  }

  /** Returns whether all that a close has set off has been done. */
  public boolean isSettled() {
    return unansweredCommands == 0;
  }

  /** Returns whether it listens on no port any more. */
  public boolean isStopped() {
    return port == null && resumePort == null;
  }

  public boolean hasChannel() {
    return !ready.isEmpty();
  }

  public Channel take() {
    Admission admission = ready.iterator().next();
    ready.remove(admission);
    unaccepted.remove(admission);
    return admission.channel();
  }

  /**
   * Refuses new channels, and aborts those that nobody has accepted. With {@code move}, the others
   * are sent to a spare port, so that this one can be freed.
   */
  public void close(boolean move) {
    if (closed) {
      return;
    }
    closed = true;
    callers.setOtherClients(null);
    checks.forEach(TrialAnswer::close);
    List.copyOf(requests).forEach(request -> request.refuse("the listener was closed"));
    holdingPort.addAll(live.values());
    int spare = move && !live.isEmpty() ? openResumePort() : 0;
    Set<Admission> all = new HashSet<>(unaccepted);
    all.addAll(live.values());
    for (Admission admission : all) {
      boolean accepted = !unaccepted.contains(admission);
      if (admission.post(() -> admission.listenerClosed(accepted, spare))) {
        unansweredCommands++;
      }
    }
    unaccepted.clear();
    ready.clear();
    closeUnusedPorts();
  }

  /** Stops listening altogether. Channels that live on can no longer resume. */
  public void stop() {
    live.clear();
    holdingPort.clear();
    closeUnusedPorts();
  }

  void opened(Admission admission, boolean flowsUnaccepted) {
    if (!closed) {
      if (flowsUnaccepted) {
        unaccepted.remove(admission);
      }
      ready.add(admission);
      changed.run();
    }
  }

  void ended(Admission admission, boolean wasOpen) {
    live.remove(admission.id, admission);
    if (!wasOpen) {
      unaccepted.remove(admission);
    } else if (!unaccepted.contains(admission) && ready.size() > MAX_UNACCEPTED) {
      ready.remove(admission);
    }
    moved(admission);
  }

  void moved(Admission admission) {
    holdingPort.remove(admission);
    closeUnusedPorts();
  }

  void forget(PendingRequest answered) {
    requests.remove(answered);
  }

  /** Starts a new channel. With a result, that gets it instead of the listener's queue. */
  void admit(Callers.Verified caller, LocalEndpoint owner, Dialer.@Nullable Result result) {
    Admission admission = new Admission(this, caller, owner, result);
    live.put(admission.id, admission);
    if (result == null) {
      unaccepted.add(admission);
    }
    resume(admission, caller);
  }

  void answered() {
    unansweredCommands--;
    changed.run();
  }

  private int openResumePort() {
    try {
      resumePort =
          new TcpPort(
              loop,
              new InetSocketAddress(address.getAddress(), 0),
              callers::makeRoom,
              callers::add);
      return resumePort.address.getPort();
    } catch (RdmaException e) {
      loop.log(
          Level.WARNING,
          "the closed listener keeps port "
              + address.getPort()
              + " until its channels end: "
              + e.getMessage());
      return 0;
    }
  }

  private void closeUnusedPorts() {
    if (closed && holdingPort.isEmpty() && port != null) {
      closePort(port);
      port = null;
    }
    if (closed && live.isEmpty()) {
      callers.close();
      if (resumePort != null) {
        closePort(resumePort);
        resumePort = null;
      }
    }
  }

  private void closePort(TcpPort old) {
    old.close();
    if (loop.control.execute(this::answered)) {
      unansweredCommands++;
    }
  }

  private void verified(Callers.Verified caller) {
    Admission known = live.get(caller.hello().channel());
    Consumer<PendingRequest> told = chooser;
    if (known != null) {
      resume(known, caller);
    } else if (caller.hello().extensions().has(Extensions.WANTS_TRIAL) && !closed) {
      if (checks.size() == MAX_CHECKS) {
        checks.remove().close();
      }
      checks.add(new TrialAnswer(endpoint, caller, address.getAddress().isAnyLocalAddress()));
    } else if (caller.hello().resumes()) {
      callers.refuse(caller.socket(), UNKNOWN_CHANNEL);
    } else if (unaccepted.size() + requests.size() >= MAX_UNACCEPTED) {
      callers.refuse(caller.socket(), MAX_UNACCEPTED + " channels wait to be accepted");
    } else if (told != null && !closed) {
      PendingRequest request = new PendingRequest(this, caller, requestNanos);
      requests.add(request);
      loop.afterUnlock(() -> told.accept(request));
    } else {
      LocalEndpoint owner = closed ? null : nextOwner();
      if (owner == null) {
        callers.refuse(caller.socket(), "it takes no new channels");
      } else {
        admit(caller, owner, null);
      }
    }
  }

  private void resume(Admission admission, Callers.Verified caller) {
    admission.takeOver(
        caller,
        () -> {
          ended(admission, false);
          callers.refuse(caller.socket(), "it takes no new channels");
        });
  }

  private @Nullable LocalEndpoint nextOwner() {
    for (int tried = 0; tried < owners.size(); tried++) {
      LocalEndpoint owner = owners.get(nextOwner);
      nextOwner = (nextOwner + 1) % owners.size();
      if (owner.takesChannels()) {
        return owner;
      }
    }
    return null;
  }
}
