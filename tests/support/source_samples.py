"""Source files with each form of documentation. A `«name»` stands for a comment on that name."""

import re

LONG = "Explains how {} carries a parcel to its address while the usual road is closed."
BRIEF = "Limits the {} parcel."

# `«…»` is long enough for any definition, and `⟦…⟧` only for a property or a constant.
_TEMPLATES = {
    "Sources/Post.swift": """\
import Foundation

/**
 «Post»
 */
@available(iOS 13, *)
public actor Post<Load>: Sendable where Load: Equatable {
    /// ⟦heaviest⟧
    public static let heaviest = 10, lightest = 1
    /// «init»
    public init(depot: String) {}
    /// «send»
    @discardableResult
    public func send(_ parcel: Load, to address: String) async throws -> Bool {
        let local = 1
        return true
    }
    #if os(iOS)
    /// «ring»
    public func ring() {}
    #endif
    /// «subscript»
    public subscript(index: Int) -> Load { fatalError() }
    func unload() {}
    @_spi(Tools) public func inspect() {}
    public enum Route {
        /// ⟦air⟧
        case air, sea
    }
}

/// «Carrier»
public protocol Carrier {
    /// ⟦speed⟧
    var speed: Int { get }
    /// «carry»
    func carry()
}

public extension Post.Route {
    /// «reversed»
    func reversed() {}
    private func check() {}
}

extension [String] {
    /// «addressed»
    public func addressed() {}
}

/// «Handler»
public typealias Handler = (Int) -> Void
""",
    "lib/post.dart": """\
import 'dart:io';

/// ⟦heaviest⟧
const heaviest = 10;

/// «send»
@pragma('inline')
Future<void> send(int parcel, {required int weight}) async {
  var local = 1;
}

/// «Post»
class Post<T> extends Base with Logging {
  /// «named»
  const Post.named(this.depot) : van = 1;

  /// ⟦depot⟧
  final int depot, van;

  /// ⟦size⟧
  int get size => 1;

  /** «carry» */
  @override
  void carry() {}

  void _unload() {}
}

enum Route {
  /// ⟦air⟧
  air,
  sea,
}

/// «Logging»
mixin Logging {}

/// «Addresses»
extension Addresses on String {
  /// «addressed»
  String addressed() => this;
}
""",
    "lib/post.ex": '''\
defmodule Mail.Post do
  @moduledoc """
  «Post»
  """
  use GenServer

  # «heaviest»
  @heaviest 10

  @typedoc "⟦label⟧"
  @type label :: String.t()

  defstruct [:depot, van: 1]

  @doc ~S"""
  «deliver»
  """
  @doc since: "1.0"
  @spec deliver(map, keyword) :: :ok
  def deliver(parcel, options \\\\ [])
  def deliver(nil, _), do: :ok

  def deliver(parcel, _) when is_map(parcel) do
    local = 1
  end

  @doc "«carry»"
  @callback carry(map) :: :ok

  @doc "«is_heavy»"
  defguard is_heavy(weight) when weight > 1

  @doc "«size»"
  defdelegate size(parcel), to: Map

  @impl true
  def init(state), do: state

  @doc false
  def inspect, do: 1

  defp unload, do: 1
end

defprotocol Mail.Weighable do
  @doc "«weigh»"
  def weigh(parcel)
end
''',
    "src/Post.scala": """\
package mail

/** «Post» */
final case class Post[A](depot: Int) extends Base {
  /** ⟦heaviest⟧ */
  val heaviest: Int = 10

  /** «send» */
  def send(parcel: A)(implicit van: Van): Unit = {
    val local = 1
  }

  private[mail] def unload = 1
}

object Routes:
  /** «shortest» */
  def shortest(): Int =
    1

  /** «byLength» */
  given byLength: Ordering[Int] = ???

  extension (text: String)
    /** «addressed» */
    def addressed: String = text

/** «Carrier» */
trait Carrier

enum Route:
  /** ⟦Air⟧ */
  case Air, Sea
""",
    "post.py": '''\
HEAVIEST = 10
"""⟦HEAVIEST⟧"""
LIGHTEST = 1  #: ⟦LIGHTEST⟧


class Post:
    #: ⟦depot⟧
    depot: str

    def __init__(self):
        #: ⟦van⟧
        self.van = 1
        self.route: int = 2
        """⟦route⟧"""
        local = 1

    @property
    def size(self):
        """⟦size⟧"""
''',
    "post.go": """\
package post

const (
\t// ⟦Air⟧
\tAir = iota
\tSea // ⟦Sea⟧
)

type Post struct {
\t// ⟦Depot⟧
\tDepot string
\tvan int
}
""",
    "src/post.rs": """\
/// ⟦HEAVIEST⟧
pub const HEAVIEST: u8 = 10;

pub struct Post {
    /// ⟦depot⟧
    #[serde(default)]
    pub depot: String,
    van: u8,
}

pub enum Route {
    /// ⟦Air⟧
    Air(u8),
}
""",
    "src/post.ts": """\
/** ⟦HEAVIEST⟧ */
export const HEAVIEST = 10, LIGHTEST = 1;

export const defaults = {
  /** ⟦retries⟧ */
  retries: 3,
  local: 1,
} as const;

export type Options = Base & {
  /** ⟦express⟧ */
  express?: boolean;
};

export class Post {
  constructor(
    /** ⟦depot⟧ */
    public readonly depot: string,
    local: number,
  ) {}

  /** ⟦size⟧ */
  get size(): number { return 1; }

  private van = 1;
}

export enum Route {
  /** ⟦Air⟧ */
  Air,
}
""",
    "src/Post.java": """\
public class Post {
  /** ⟦HEAVIEST⟧ */
  public static final int HEAVIEST = 10, LIGHTEST = 1;
  private int van;

  public enum Route {
    /** ⟦AIR⟧ */
    AIR("a");
  }
}
""",
    "src/Post.kt": """\
/** ⟦HEAVIEST⟧ */
const val HEAVIEST = 10

class Post(
  /** ⟦depot⟧ */
  val depot: String,
  local: Int,
) {
  /** ⟦size⟧ */
  val size: Int
    get() = 1

  private val van = 1

  companion object {
    /** ⟦LIGHTEST⟧ */
    const val LIGHTEST = 1
  }
}
""",
    "src/Post.cs": """\
namespace Mail;

public class Post
{
    /// <summary>⟦Heaviest⟧</summary>
    public const int Heaviest = 10;

    /// <summary>⟦Depot⟧</summary>
    public string Depot { get; set; }

    int van;
}

public enum Route
{
    /// <summary>⟦Air⟧</summary>
    Air,
}
""",
    "src/Post.php": """\
<?php
/** ⟦LIGHTEST⟧ */
define('LIGHTEST', 1);

class Post {
    /** ⟦HEAVIEST⟧ */
    public const HEAVIEST = 10;

    /** @var int ⟦$size⟧ */
    public int $size = 0;

    private $van;

    /** «__construct» */
    public function __construct(
        /** ⟦$depot⟧ */
        public string $depot,
    ) {}
}
""",
    "lib/post.rb": """\
class Post
  # ⟦HEAVIEST⟧
  HEAVIEST = 10

  # ⟦depot⟧
  attr_reader :depot, :route

  VAN = 1
  private_constant :VAN
end
""",
    "include/post.h": """\
/// ⟦kHeaviest⟧
constexpr int kHeaviest = 10;

#define LIGHTEST 1 /**< ⟦LIGHTEST⟧ */

struct Post {
  int depot; ///< ⟦depot⟧
};

enum Route {
  /** ⟦AIR⟧ */
  AIR,
};

inline int weigh() {
  const int local = 1;
  return local;
}
""",
}
_MARK = re.compile(r"«(.+?)»|⟦(.+?)⟧")


def _comment(mark: re.Match[str]) -> str:
    return LONG.format(mark[1]) if mark[1] else BRIEF.format(mark[2])


SOURCES = {path: _MARK.sub(_comment, template) for path, template in _TEMPLATES.items()}
COMMENTS = [
    (path, mark[1] or mark[2], _comment(mark))
    for path, template in _TEMPLATES.items()
    for mark in _MARK.finditer(template)
]
"""Each with its file and the name that it documents."""
