package org.hotverbs.channel;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A channel at one moment. It has only types that JMX can carry.
 *
 * @param id a number that no other channel of the process has
 * @param peer the peer's TCP address when the channel first opened, as {@code HOST:PORT}
 * @param local this end's, or null if it has none yet
 * @param state {@code RESUMING} also while it first connects
 * @param device {@code tcp} while it runs on TCP; null until it has connected
 * @param wire {@code tcp}, {@code shm}, {@code udp}, {@code roce}, {@code infiniband}, {@code
 *     unified_bus}, {@code ascend} or {@code libfabric}; null while it has no link
 * @param sentBytes the bytes of the messages that the application has sent
 * @param receivedBytes those that it has taken
 * @param backlogBytes what has been sent and has yet to leave
 * @param unreadBytes small messages that wait here for the application, with their headers
 * @param creditBytes how much more the peer would hold
 * @param stall null unless it is stalled
 * @param stalledMillis for how long it has been so
 * @param lastError why it last lost a link, and what has been in the way since; or why it failed
 * @param fallback as {@link Channel#fallback()}
 * @param tcpCause the kind of reason for which it runs on TCP; null if it does not
 * @param reason the same in words
 * @param encrypted whether all that it carries is encrypted, on whatever wire
 */
public record ChannelStatus(
    long id,
    String peer,
    @Nullable String local,
    Channel.State state,
    @Nullable String device,
    @Nullable String wire,
    long ageMillis,
    long sentBytes,
    long receivedBytes,
    long backlogBytes,
    long unreadBytes,
    long creditBytes,
    long failovers,
    @Nullable Stall stall,
    long stalledMillis,
    @Nullable String lastError,
    @Nullable String fallback,
    @Nullable TcpCause tcpCause,
    @Nullable String reason,
    boolean encrypted) {
  /** The names of all wires. */
  public static final List<String> WIRES =
      List.of("tcp", "shm", "udp", "roce", "infiniband", "unified_bus", "ascend", "libfabric");

  /** The status of a channel that does not run on TCP, and is not encrypted. */
  public ChannelStatus(
      long id,
      String peer,
      @Nullable String local,
      Channel.State state,
      @Nullable String device,
      @Nullable String wire,
      long ageMillis,
      long sentBytes,
      long receivedBytes,
      long backlogBytes,
      long unreadBytes,
      long creditBytes,
      long failovers,
      @Nullable Stall stall,
      long stalledMillis,
      @Nullable String lastError,
      @Nullable String fallback) {
    this(
        id,
        peer,
        local,
        state,
        device,
        wire,
        ageMillis,
        sentBytes,
        receivedBytes,
        backlogBytes,
        unreadBytes,
        creditBytes,
        failovers,
        stall,
        stalledMillis,
        lastError,
        fallback,
        null,
        null,
        false);
  }
}
