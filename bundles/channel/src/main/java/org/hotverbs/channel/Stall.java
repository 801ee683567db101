package org.hotverbs.channel;

/** Why a channel has moved nothing for two seconds or more, although it has something to move. */
public enum Stall {
  PACKETS_LOST(
      "TCP reaches the peer, but RDMA packets do not cross",
      "look for a firewall that drops UDP between the hosts, or for a broken path or MTU; 'hotverbs doctor HOST:PORT' on the connecting host tries each route"),
  NO_LINK(
      "the link was lost, and no other has been set up",
      "check that the peer runs, is not paused and can be reached by TCP, and that both ends have an active device"),
  PEER_SILENT(
      "neither packets nor heartbeats come from the peer",
      "check whether the peer is paused, as by its collector or a debugger, or cut off"),
  DEVICE_STOPPED(
      "the device takes no packets",
      "run 'hotverbs attach devices' at both ends, and start a driver that was stopped"),
  TCP_BLOCKED(
      "the TCP connection takes no more bytes",
      "check the path for loss, for a link that is full, and for an MTU that not every hop has"),
  NO_MEMORY(
      "other channels' unread messages fill the domain's memory budget",
      "find the peers that do not read, or give the domain a larger budget"),
  PEER_NOT_READING(
      "the peer's application does not take its messages",
      "look at the threads of the peer, unless it holds back on purpose"),
  NOT_READING(
      "this application does not take the peer's messages",
      "look at the threads of this process, unless it holds back on purpose");

  private final String cause;
  private final String fix;

  Stall(String cause, String fix) {
    this.cause = cause;
    this.fix = fix;
  }

  public String cause() {
    return cause;
  }

  public String fix() {
    return fix;
  }

  /** Returns whether it is flow control at work, which a healthy program may intend. */
  public boolean isBackPressure() {
    return this == PEER_NOT_READING || this == NOT_READING;
  }
}
