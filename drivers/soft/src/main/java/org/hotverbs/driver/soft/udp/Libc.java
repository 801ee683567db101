package org.hotverbs.driver.soft.udp;

import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.SharedLibrary;

/** The system calls that the driver makes. */
public final class Libc {
  public static final CallSite SOCKET = function("socket");
  public static final CallSite BIND = function("bind");
  static final CallSite GETSOCKNAME = function("getsockname");
  static final CallSite SETSOCKOPT = function("setsockopt");
  public static final CallSite GETSOCKOPT = function("getsockopt");
  public static final CallSite SENDMMSG = function("sendmmsg");
  public static final CallSite SENDTO = function("sendto");
  public static final CallSite RECVMSG = function("recvmsg");
  public static final CallSite RECVMMSG = function("recvmmsg");
  public static final CallSite EPOLL_CREATE = function("epoll_create1");
  public static final CallSite EPOLL_CTL = function("epoll_ctl");
  public static final CallSite EPOLL_WAIT = function("epoll_wait");
  public static final CallSite TIMERFD_CREATE = function("timerfd_create");
  public static final CallSite TIMERFD_SETTIME = function("timerfd_settime");

  public static final int NONBLOCK_AND_CLOEXEC = 0x800 | 0x80000;

  public static final int SOL_IP = 0;
  public static final int EPOLL_CLOEXEC = 0x80000;
  public static final int EPOLL_CTL_ADD = 1;
  public static final int SOL_SOCKET = 1;
  public static final int SOL_UDP = 17;
  public static final int SOL_IPV6 = 41;
  public static final int UDP_SEGMENT = 103;
  static final int UDP_GRO = 104;

  private Libc() {}

  private static CallSite function(String name) {
    return SharedLibrary.libc().function(name);
  }
}
