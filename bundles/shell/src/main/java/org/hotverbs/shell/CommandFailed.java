package org.hotverbs.shell;

/** Ends a command, and the script around it, with an exit status. */
final class CommandFailed extends RuntimeException {
  static final int FAILURE = 1;
  static final int WRONG_USAGE = 2;
  private static final long serialVersionUID = 1;

  final int status;

  CommandFailed(int status, String message) {
    super(Output.printable(message), null, false, false);
    this.status = status;
  }

  /** Returns the line that the user sees; Gogo's console prints exceptions this way. */
  @Override
  @SuppressWarnings("OverrideThrowableToString")
  public String toString() {
    return "hotverbs: " + getMessage();
  }
}
