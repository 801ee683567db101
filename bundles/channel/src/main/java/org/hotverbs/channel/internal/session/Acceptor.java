package org.hotverbs.channel.internal.session;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.wire.Frame;
import org.jspecify.annotations.Nullable;

/**
 * The listening side: it deals new channels out among their endpoints, leads those that resume back
 * to theirs, and queues them for the application. Used under the lock of the listener's domain. It
 * talks to each {@link AcceptedEnd}, which may live in another domain, only through commands.
 */
public final class Acceptor {
  static final String UNKNOWN_CHANNEL =
      "it does not have this channel, so the peer has ended, or this is another process";

  private static final int MAX_UNACCEPTED = 1024;
  private static final int MAX_CHECKS = 8;

  final InetSocketAddress address;
  final DomainLoop loop;

  private final List<? extends LocalEndpoint> owners;
  private final LocalEndpoint endpoint;
  private final Runnable changed;

  /** The latest answers to clients that only try the way, as {@link PathCheck} does. */
  private final Queue<CheckAnswer> checks = new ArrayDeque<>();

  private final Backlog backlog;
  private final Map<UUID, AcceptedEnd> live = new HashMap<>();
  private final Set<AcceptedEnd> unaccepted = new HashSet<>();
  private final Set<AcceptedEnd> ready = new LinkedHashSet<>();

  private final Set<PendingRequest> requests = new HashSet<>();
  private final long requestNanos;

  /** Who chooses the endpoints, if they are not dealt out in turn. */
  private @Nullable Consumer<PendingRequest> chooser;

  private @Nullable TcpPort port;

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
    backlog = new Backlog(endpoint.services(), endpoint.options(), this::verified);
    TcpPort opened = new TcpPort(endpoint.services(), wanted, backlog::makeRoom, backlog::add);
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
    backlog.setOtherClients(otherClients);
  }

  public boolean isClosed() {
    return closed;
  }

  /** Returns whether all that a close has set off has been done. */
  public boolean isSettled() {
    return unansweredCommands == 0;
  }

  /** Returns whether it has given up its port. */
  public boolean isStopped() {
    return port == null;
  }

  public boolean hasChannel() {
    return !ready.isEmpty();
  }

  public Channel take() {
    AcceptedEnd admission = ready.iterator().next();
    ready.remove(admission);
    unaccepted.remove(admission);
    return admission.channel();
  }

  /**
   * Refuses new channels, and aborts those that nobody has accepted. The others can still resume.
   */
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    backlog.setOtherClients(null);
    checks.forEach(CheckAnswer::close);
    List.copyOf(requests).forEach(request -> request.refuse("the listener was closed"));
    for (AcceptedEnd admission : unaccepted) {
      if (admission.post(admission::listenerClosed)) {
        unansweredCommands++;
      }
    }
    unaccepted.clear();
    ready.clear();
  }

  /** Gives up the port. Channels live on, for as long as their sessions do. */
  public void stop() {
    live.clear();
    backlog.close();
    if (port != null) {
      port.close();
      port = null;
      if (loop.control.execute(this::answered)) {
        unansweredCommands++;
      }
    }
  }

  void opened(AcceptedEnd admission, boolean flowsUnaccepted) {
    if (!closed) {
      if (flowsUnaccepted) {
        unaccepted.remove(admission);
      }
      ready.add(admission);
      changed.run();
    }
  }

  void ended(AcceptedEnd admission, boolean wasOpen) {
    live.remove(admission.id, admission);
    if (!wasOpen) {
      unaccepted.remove(admission);
    } else if (!unaccepted.contains(admission) && ready.size() > MAX_UNACCEPTED) {
      ready.remove(admission);
    }
  }

  void forget(PendingRequest answered) {
    requests.remove(answered);
  }

  /** Starts a new channel. With a result, that gets it instead of the listener's queue. */
  void admit(Backlog.Verified caller, LocalEndpoint owner, Dialer.@Nullable Result result) {
    if (caller.hello().purpose() == Frame.Purpose.CHECK) {
      answerCheck(caller);
      if (result != null) {
        loop.afterUnlock(
            () ->
                result.failed(
                    PendingRequest.refusal(caller.socket().remote(), "it only checked the way")));
      }
      return;
    }
    AcceptedEnd admission = new AcceptedEnd(this, caller, owner, result);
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

  private void verified(Backlog.Verified caller) {
    AcceptedEnd known = live.get(caller.hello().channel());
    Consumer<PendingRequest> told = chooser;
    boolean resumes = caller.hello().purpose() == Frame.Purpose.RESUME;
    if (known != null && !Objects.equals(known.identity, caller.socket().identity())) {
      backlog.refuse(caller.socket(), "the channel was opened under another identity");
    } else if (known != null && resumes) {
      resume(known, caller);
    } else if (known != null) {
      backlog.refuse(caller.socket(), "it has this channel already");
    } else if (resumes) {
      backlog.refuse(caller.socket(), UNKNOWN_CHANNEL);
    } else if (unaccepted.size() + requests.size() >= MAX_UNACCEPTED) {
      backlog.refuse(caller.socket(), MAX_UNACCEPTED + " channels wait to be accepted");
    } else if (told != null && !closed) {
      PendingRequest request = new PendingRequest(this, caller, requestNanos);
      requests.add(request);
      loop.afterUnlock(() -> told.accept(request));
    } else {
      LocalEndpoint owner = closed ? null : nextOwner();
      if (owner == null) {
        backlog.refuse(caller.socket(), "it takes no new channels");
      } else {
        admit(caller, owner, null);
      }
    }
  }

  boolean isEverywhere() {
    return address.getAddress().isAnyLocalAddress();
  }

  private void answerCheck(Backlog.Verified caller) {
    if (checks.size() == MAX_CHECKS) {
      checks.remove().close();
    }
    checks.add(new CheckAnswer(endpoint, Terms.welcome(endpoint, caller, isEverywhere())));
  }

  private void resume(AcceptedEnd admission, Backlog.Verified caller) {
    admission.takeOver(
        caller,
        () -> {
          ended(admission, false);
          backlog.refuse(caller.socket(), "it takes no new channels");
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
