package org.hotverbs.shell;

/** Ends a command, and the script around it, with an exit status. */
public final class CommandFailed extends RuntimeException {
  public static final int FAILURE = 1;
  public static final int WRONG_USAGE = 2;
  private static final long serialVersionUID = 1;

  public final int status;

  public CommandFailed(int status, String message) {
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
