package org.hotverbs.channel.internal.util;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A queue whose members bring their own nodes, so that no change searches or allocates. */
public final class LinkedQueue<T> {
  /** A member's place in at most one queue. */
  public static final class Node<T> {
    private final T member;
    private @Nullable LinkedQueue<T> queue;
    private @Nullable Node<T> previous;
    private @Nullable Node<T> next;

    public Node(T member) {
      this.member = member;
    }

    public boolean isQueued() {
      return queue != null;
    }

    public @Nullable T nextMember() {
      return next == null ? null : next.member;
    }

    /** Leaves its queue, if it is in one. */
    public void remove() {
      LinkedQueue<T> from = queue;
      if (from == null) {
        return;
      }
      if (previous == null) {
        from.first = next;
      } else {
        previous.next = next;
      }
      if (next == null) {
        from.last = previous;
      } else {
        next.previous = previous;
      }
      from.size--;
      queue = null;
      previous = null;
      next = null;
    }
  }

  private @Nullable Node<T> first;
  private @Nullable Node<T> last;
  private int size;

  public int size() {
    return size;
  }

  public boolean isEmpty() {
    return first == null;
  }

  /** Appends a node, unless it is queued already. */
  public void add(Node<T> node) {
    if (node.queue == null) {
      node.queue = this;
      node.previous = last;
      if (last == null) {
        first = node;
      } else {
        last.next = node;
      }
      last = node;
      size++;
    }
  }

  /** Puts a node that is in no queue at the front. */
  public void addFirst(Node<T> node) {
    node.queue = this;
    node.next = first;
    if (first == null) {
      last = node;
    } else {
      first.previous = node;
    }
    first = node;
    size++;
  }

  public @Nullable T peek() {
    return first == null ? null : first.member;
  }

  public @Nullable T poll() {
    Node<T> node = first;
    if (node == null) {
      return null;
    }
    node.remove();
    return node.member;
  }

  /** Moves the first member to the end, and returns it. */
  public @Nullable T rotate() {
    Node<T> node = first;
    if (node == null) {
      return null;
    }
    node.remove();
    add(node);
    return node.member;
  }

  public List<T> toList() {
    List<T> members = new ArrayList<>(size);
    for (Node<T> node = first; node != null; node = node.next) {
      members.add(node.member);
    }
    return members;
  }
}
